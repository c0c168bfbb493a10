#include "ui_tty/subcommands/subcommand.hpp"

#include <array>

namespace warpsight {

// Each is defined in the file of its name.
std::unique_ptr<Subcommand> make_debug();
std::unique_ptr<Subcommand> make_explain();

std::span<const SubcommandEntry> subcommands() {
  static constexpr auto entries = std::to_array<SubcommandEntry>({
      {"", "Debug a CUDA program or a GPU core dump", make_debug},
      {"explain", "Say what went wrong in GPU core dumps", make_explain},
  });
  return entries;
}

}  // namespace warpsight
