#include "ui_tty/subcommands/subcommand.hpp"

#include <array>

namespace warpsight {

// Each is defined in the file of its name.
std::unique_ptr<Subcommand> make_debug();

std::span<const SubcommandEntry> subcommands() {
  static constexpr auto entries = std::to_array<SubcommandEntry>({
      {"", "Debug a CUDA program or a GPU core dump", make_debug},
  });
  return entries;
}

}  // namespace warpsight
