#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/targets/breakpoints.hpp"

namespace warpsight {
namespace {

// A location that means the same in the next run, whatever is listed or selected then.
std::string lasting_location(Interpreter& interpreter, const std::string& location) {
  const auto line_of = [](std::string_view file, std::int64_t line) {
    return gdb::line_location(base_name(file), line);
  };
  if (const auto line = parse_unsigned(location); line && !location.starts_with("0x"))
    return line_of(current_file(interpreter), static_cast<std::int64_t>(*line));
  const auto offset = location.empty() ? 0 : parse_signed(location.substr(location.starts_with('+') ? 1 : 0));
  if (location.starts_with("0x")) return '*' + location;
  if (!offset) return location;
  if (interpreter.session().stop() == nullptr) fail("Say where: break FILE:LINE, break KERNEL or break launch.");
  const auto frame = selected_frame(interpreter.session());
  return frame.line ? line_of(frame.file, *frame.line + *offset) : fmt::format("*{:#x}", frame.pc.value_or(0));
}

std::function<Outputs(const Call&)> setting_breakpoint(bool temporary) {
  return [temporary](const Call& call) -> Outputs {
    auto request = parse_breakpoint(call.arguments);
    request.temporary = temporary;
    if (request.kind == BreakpointRequest::Kind::code)
      request.location = lasting_location(call.interpreter, request.location);
    return {BreakpointList{{call.session.add_breakpoint(request)}, true}};
  };
}

// Empty for forms that are gdb's to read: "2.1", "once 3", "$bpnum", "display 1".
std::optional<std::vector<int>> chosen_breakpoints(const Call& call) {
  if (call.arguments.find_first_not_of("0123456789- \t") != std::string_view::npos) return std::nullopt;
  std::vector<int> all;
  for (const auto& breakpoint : call.session.breakpoints()) all.push_back(breakpoint.number);
  if (call.arguments.empty()) return all;
  auto chosen = numbers_in(call.arguments);
  const auto exists = [&](int number) { return std::ranges::count(all, number) > 0; };
  if (contains(call.arguments, "-") && std::ranges::any_of(chosen, exists)) std::erase_if(chosen, std::not_fn(exists));
  for (const int number : chosen) {
    if (!exists(number)) fail("No breakpoint number {}. 'info breakpoints' lists them.", number);
  }
  return chosen;
}

std::function<Outputs(const Call&)> for_each_breakpoint(std::function<void(Session&, int)> change) {
  return [change = std::move(change)](const Call& call) {
    const auto chosen = chosen_breakpoints(call);
    if (!chosen) return forward_to_gdb(call, Effect::breakpoints);
    for (const int number : *chosen) change(call.session, number);
    return Outputs{};
  };
}

Outputs change_condition(const Call& call) {
  auto condition = call.arguments;
  take_flag(condition, "-force");
  const auto numbers = numbers_in(take_word(condition));
  if (numbers.size() != 1) fail("Name one breakpoint: condition NUMBER [EXPRESSION]");
  call.session.set_condition(numbers[0], std::string(condition));
  return said(condition.empty() ? fmt::format("Breakpoint {} now unconditional.", numbers[0]) : "");
}

Outputs list_breakpoints(const Call& call) {
  auto listed = call.session.breakpoints();
  if (const auto chosen = chosen_breakpoints(call)) {
    std::erase_if(listed, [&](const auto& breakpoint) { return std::ranges::count(*chosen, breakpoint.number) == 0; });
  }
  return {BreakpointList{listed}};
}

}  // namespace

std::vector<CommandSpec> breakpoint_commands() {
  return {
      {.name = "break",
       .shortest = 1,
       .usage = "[LOCATION] [block B] [thread T] [if CONDITION]",
       .summary = "Stop at a line, a kernel, an address or a launch",
       .examples = {{"break faults.cu:90", "It is pending until the kernel's code is loaded"},
                    {"break saxpy", "A kernel or a function"},
                    {"break *0x7ffddb7ad950", "An instruction"},
                    {"break faults.cu:114 block 4000 thread 7", "One thread: several times faster than a condition"},
                    {"break faults.cu:114 if i == n - 1", ""},
                    {"break launch", "The start of every kernel"},
                    {"break launch *gemm*", "The start of kernels whose names match"},
                    {"break launch gate number 8", "The eighth of those, with no stop at the others"},
                    {"break launch gate number 8 done", "On the host, once that kernel has finished"}},
       .effect = Effect::breakpoints,
       .run = setting_breakpoint(false),
       .keywords = {"launch"}},
      {.name = "tbreak",
       .shortest = 2,
       .usage = "[LOCATION] ...",
       .summary = "Like break, but only once",
       .effect = Effect::breakpoints,
       .run = setting_breakpoint(true)},
      {.name = "delete",
       .aliases = {"d"},
       .shortest = 3,
       .usage = "[NUMBERS]",
       .summary = "Delete those breakpoints, or all",
       .examples = {{"delete 1 3-5", ""}},
       .effect = Effect::breakpoints,
       .run = for_each_breakpoint([](Session& session, int number) { session.delete_breakpoint(number); })},
      {.name = "enable",
       .shortest = 2,
       .usage = "[NUMBERS]",
       .summary = "Turn breakpoints on",
       .effect = Effect::breakpoints,
       .run = for_each_breakpoint([](Session& session, int number) { session.enable_breakpoint(number, true); })},
      {.name = "disable",
       .shortest = 3,
       .usage = "[NUMBERS]",
       .summary = "Turn breakpoints off",
       .effect = Effect::breakpoints,
       .run = for_each_breakpoint([](Session& session, int number) { session.enable_breakpoint(number, false); })},
      {.name = "condition",
       .shortest = 4,
       .usage = "NUMBER [CONDITION]",
       .summary = "Set or remove a breakpoint's condition",
       .effect = Effect::breakpoints,
       .run = change_condition},
      {.name = "info breakpoints", .shortest = 1, .summary = "List the breakpoints", .run = list_breakpoints},
  };
}

}  // namespace warpsight
