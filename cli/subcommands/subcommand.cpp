#include "cli/subcommands/subcommand.hpp"

#include <array>

namespace warpsight {

// Each is defined in the file of its name.
std::unique_ptr<Subcommand> make_debug();
std::unique_ptr<Subcommand> make_attach();
std::unique_ptr<Subcommand> make_dap();
std::unique_ptr<Subcommand> make_doctor();
std::unique_ptr<Subcommand> make_explain();
std::unique_ptr<Subcommand> make_test();
std::unique_ptr<Subcommand> make_replay();
std::unique_ptr<Subcommand> make_generate();
std::unique_ptr<Subcommand> make_inspect();
std::unique_ptr<Subcommand> make_profile();
std::unique_ptr<Subcommand> make_run();

std::span<const SubcommandEntry> subcommands() {
  static constexpr auto entries = std::to_array<SubcommandEntry>({
      {"", "Debug a CUDA program or a GPU core dump", make_debug},
      {"attach", "Debug a running process", make_attach},
      {"explain", "Say what went wrong in GPU core dumps", make_explain},
      {"run", "Run a job unattended, and explain its GPU fault or hang", make_run},
      {"test", "Run scenario files, live or against their recordings", make_test},
      {"replay", "Walk through a recorded debug session, with no GPU", make_replay},
      {"inspect", "List the GPU code in a file, and say where it can run", make_inspect},
      {"profile", "Measure IPC, occupancy and cache hit rates per kernel", make_profile},
      {"dap", "Serve an editor, by the Debug Adapter Protocol on standard input and output", make_dap},
      {"doctor", "Check that this machine can debug, and say what to do if not", make_doctor},
      {"generate", "Print the man page, or completion for bash or zsh", make_generate},
  });
  return entries;
}

}  // namespace warpsight
