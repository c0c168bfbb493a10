#include "debugger/commands/attaching.hpp"

#include "base/error.hpp"

namespace warpsight {

Outputs attach_and_explain(Interpreter& interpreter, int pid) {
  auto& session = interpreter.session();
  session.attach(pid);
  try {
    // The usual reason to attach is a kernel that doesn't end.
    if (std::holds_alternative<GpuFocus>(session.focus())) session.explain();
  } catch (const Error& error) {
    auto shown = interpreter.show_state();
    shown.emplace_back(Message{fmt::format("The kernel could not be explained: {}", error.what()), true});
    return shown;
  }
  return interpreter.show_state();
}

}  // namespace warpsight
