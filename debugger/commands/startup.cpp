#include "debugger/commands/startup.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"

namespace warpsight {

Outputs run_init_file(Interpreter& interpreter) {
  constexpr std::string_view name = ".cuda-gdbinit";
  const char* const home = std::getenv("HOME");
  const auto path = Path(home != nullptr ? home : "/") / name;
  std::error_code ignored;
  Outputs outputs;
  try {
    if (exists(path, ignored)) {
      interpreter.execute_file(path, read_file(path, max_script_size),
                               [&](const Output& output) { outputs.push_back(output); });
    }
  } catch (const Error& error) {
    outputs.emplace_back(Message{error.what(), true});
  }
  // cuda-gdb declines it too, since it may have come with someone else's code.
  if (exists(Path(name), ignored) && !equivalent(Path(name), path, ignored))
    outputs.emplace_back(Message{fmt::format("./{0} has not been read. If you trust it, add -x {0}.", name), true});
  return outputs;
}

}  // namespace warpsight
