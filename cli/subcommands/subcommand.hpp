#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/exit_codes.hpp"
#include "cli/options/common_options.hpp"
#include "cli/options/flags.hpp"

namespace warpsight {

class Subcommand {
 public:
  virtual ~Subcommand() = default;
  // Points the flags at its own members.
  virtual Flags flags() = 0;
  virtual int run(CommonOptions& options) = 0;
  // The exit code when parsing or run() throws.
  virtual int error_code() const { return exit_bad_input; }
};

struct SubcommandEntry {
  std::string_view name;  // Empty for `warpsight PROGRAM`.
  std::string_view summary;
  std::unique_ptr<Subcommand> (*make)();
};

// The first is the one with no name.
std::span<const SubcommandEntry> subcommands();

}  // namespace warpsight
