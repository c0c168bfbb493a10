#include <algorithm>

#include "debugger/binary/names.hpp"
#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {
namespace {

Json frame_json(Exchange& exchange, const Frame& frame, FrameHandle handle) {
  auto& debuggee = exchange.debuggee();
  const auto& editor = exchange.connection.editor;
  const auto name =
      frame.function.empty() ? fmt::format("{:#x}", frame.pc.value_or(0)) : sass::short_name(frame.function);
  Json json{{"id", debuggee.frames.add(handle)},
            {"name", frame.inlined ? name + " (inlined)" : name},
            {"line", 0},
            {"column", 0}};
  if (frame.pc) json["instructionPointerReference"] = fmt::format("{:#x}", *frame.pc);
  if (!is_user_code(frame)) json["presentationHint"] = "subtle";
  if (frame.line && !frame.file.empty()) {
    json["source"] = debuggee.sources.describe(frame.file);
    json["line"] = *frame.line - 1 + editor.first_line;
    json["column"] = editor.first_column;
  }
  return json;
}

}  // namespace

Json on_stack_trace(Exchange& exchange) {
  auto& debuggee = exchange.debuggee();
  const auto& arguments = exchange.arguments();
  const auto thread = static_cast<int>(arguments.required_integer("threadId"));
  const std::size_t first = arguments.integer("startFrame").value_or(0);
  const std::size_t levels = arguments.integer("levels").value_or(0);
  debuggee.session.require_stopped();
  const auto stack = shown_stack(debuggee.session, debuggee.threads.focus_of(thread));
  const auto end = levels == 0 ? stack.size() : std::min(stack.size(), first + levels);
  auto frames = Json::array();
  for (auto index = first; index < end; ++index) frames.push_back(frame_json(exchange, stack[index], {thread, index}));
  return {{"stackFrames", frames}, {"totalFrames", stack.size()}};
}

}  // namespace warpsight::dap
