#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/options/flags.hpp"
#include "debugger/machine/machine.hpp"
#include "debugger/machine/sources.hpp"
#include "debugger/remote/route.hpp"

namespace warpsight {

// The flags that every subcommand takes.
class CommonOptions {
 public:
  void declare(Flags& flags);
  // After parsing. Fails on a bad value.
  void apply();

  // Connects on first use.
  const std::shared_ptr<Machine>& machine();
  const std::vector<SourceMapping>& source_mappings() const { return source_mappings_; }
  // "warpsight", with the flags that reach the same machine: the start of a command to suggest.
  std::string command() const;

 private:
  std::string cuda_gdb_;
  std::string ssh_host_;
  std::string prefix_;
  std::optional<remote::Route> route_;
  std::string color_ = "auto";
  std::vector<std::string> source_maps_;
  std::vector<SourceMapping> source_mappings_;
  std::shared_ptr<Machine> machine_;
};

}  // namespace warpsight
