#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/session/breakpoint_table.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

std::function<Outputs(const Call&)> setting_breakpoint(bool temporary) {
  return [temporary](const Call& call) -> Outputs {
    auto request = parse_breakpoint(call.arguments);
    request.temporary = temporary;
    if (request.kind == BreakpointRequest::Kind::code)
      request.location = lasting_location(call.interpreter, request.location);
    Outputs outputs{BreakpointList{{call.session.add_breakpoint(request)}, true}};
    if (request.kind == BreakpointRequest::Kind::launch && call.session.has_process() &&
        std::holds_alternative<GpuFocus>(call.session.focus())) {
      outputs.emplace_back(Message{
          "Launches that the host has already queued may not stop. For those, use 'break KERNEL', or 'run' again.",
          true});
    }
    return outputs;
  };
}

int one_breakpoint(Session& session, std::string_view word, std::string_view usage) {
  const auto numbers = numbers_in(with_variables_read(session, word));
  if (numbers.size() != 1) fail("Name one breakpoint: {}", usage);
  return numbers[0];
}

// Empty for forms that are gdb's to read: "2.1", "once 3", "$bpnum", "tracepoints".
std::optional<std::vector<int>> chosen_breakpoints(Session& session, std::string_view arguments) {
  if (arguments.find_first_not_of("0123456789- \t") != std::string_view::npos) return std::nullopt;
  std::vector<int> all;
  for (const auto& breakpoint : session.breakpoints()) all.push_back(breakpoint.number);
  if (arguments.empty()) return all;
  auto chosen = numbers_in(arguments);
  const auto exists = [&](int number) { return std::ranges::count(all, number) > 0; };
  if (contains(arguments, "-") && std::ranges::any_of(chosen, exists)) std::erase_if(chosen, std::not_fn(exists));
  for (const int number : chosen) {
    if (!exists(number)) fail("No breakpoint number {}. 'info breakpoints' lists them.", number);
  }
  return chosen;
}

// gdb counts for `enable once`, `enable count` and `enable delete`, but it also sees the hits that a filter passes
// over.
void check_gdb_can_count(const Call& call) {
  auto rest = call.arguments;
  const auto word = take_word(rest);
  if (word != "once" && word != "count" && word != "delete") return;
  if (word == "count") take_word(rest);
  const auto numbers = chosen_breakpoints(call.session, with_variables_read(call.session, rest));
  for (const auto& breakpoint : call.session.breakpoints()) {
    if (numbers && is_filtered(breakpoint.request) && std::ranges::count(*numbers, breakpoint.number) > 0)
      fail("'enable {}' can't count the hits of a block, a thread or a launch. Use 'tbreak' or 'ignore'.", word);
  }
}

std::function<Outputs(const Call&)> for_each_breakpoint(std::function<void(Session&, int)> change) {
  return [change = std::move(change)](const Call& call) {
    const auto chosen = chosen_breakpoints(call.session, call.arguments);
    if (!chosen) check_gdb_can_count(call);
    if (!chosen) return forward_to_gdb(call, Effect::breakpoints);
    for (const int number : *chosen) change(call.session, number);
    return Outputs{};
  };
}

Outputs change_condition(const Call& call) {
  auto condition = call.arguments;
  take_flag(condition, "-force");
  const int number = one_breakpoint(call.session, take_word(condition), "condition NUMBER [EXPRESSION]");
  call.session.set_condition(number, std::string(condition));
  return said(condition.empty() ? fmt::format("Breakpoint {} now unconditional.", number) : "");
}

Outputs ignore_hits(const Call& call) {
  auto rest = call.arguments;
  const int number = one_breakpoint(call.session, take_word(rest), "ignore NUMBER COUNT");
  if (rest.empty()) fail("Say how many hits to ignore: ignore NUMBER COUNT");
  const auto count = std::clamp<std::int64_t>(whole_number(call.session, rest), 0, std::numeric_limits<int>::max());
  call.session.set_ignore_count(number, static_cast<int>(count));
  return said(count == 0 ? fmt::format("Will stop next time breakpoint {} is reached.", number)
                         : fmt::format("Will ignore next {} of breakpoint {}.", counted(count, "crossing"), number));
}

Outputs set_breakpoint_commands(const Call& call) {
  const auto chosen = call.arguments.empty()
                          ? call.interpreter.memory().newest_breakpoints
                          : chosen_breakpoints(call.session, with_variables_read(call.session, call.arguments));
  if (!chosen) fail("'commands' takes the numbers of breakpoints, not '{}'.", call.arguments);
  if (chosen->empty()) fail("No breakpoints specified.");
  std::vector<std::string> lines;
  for (const auto& command : split_script(call.body)) {
    for (const auto line : split_lines(command.text)) lines.emplace_back(line);
  }
  for (const int number : *chosen) call.session.set_commands(number, lines);
  return {};
}

std::string command_that_sets(const Breakpoint& breakpoint) {
  const auto& request = breakpoint.request;
  if (request.kind != BreakpointRequest::Kind::other) return command_for(request);
  if (!breakpoint.type.ends_with("watchpoint"))
    fail("The {} {} can't be saved together with commands or GPU coordinates.", breakpoint.type, breakpoint.number);
  const auto* const prefix = breakpoint.type.starts_with("read") ? "r" : breakpoint.type.starts_with("acc") ? "a" : "";
  return fmt::format("{}watch {}{}{}", prefix, request.location, request.condition.empty() ? "" : " if ",
                     request.condition);
}

// gdb knows neither the filters nor the commands.
Outputs save_breakpoints(const Call& call) {
  const auto& all = call.session.breakpoints();
  const auto gdb_knows = [](const Breakpoint& one) {
    return !is_filtered(one.request) && (one.commands.empty() || one.type == "dprintf");
  };
  if (std::ranges::all_of(all, gdb_knows)) return forward_to_gdb(call, Effect::none);
  std::string script;
  for (const auto& breakpoint : all) {
    script += command_that_sets(breakpoint) + '\n';
    if (breakpoint.ignore_count > 0) script += fmt::format("ignore $bpnum {}\n", breakpoint.ignore_count);
    if (!breakpoint.commands.empty()) script += fmt::format("commands\n{}\nend\n", join(breakpoint.commands, "\n"));
    if (!breakpoint.request.enabled) script += "disable $bpnum\n";
  }
  const auto path = Path(call.interpreter.memory().working_folder) / path_in(call.arguments, "save breakpoints FILE");
  write_file_atomically(path, script);
  return said(fmt::format("Saved to file '{}'.", path.string()));
}

Outputs list_breakpoints(const Call& call) {
  auto listed = call.session.breakpoints();
  if (const auto chosen = chosen_breakpoints(call.session, with_variables_read(call.session, call.arguments))) {
    std::erase_if(listed, [&](const auto& breakpoint) { return std::ranges::count(*chosen, breakpoint.number) == 0; });
  }
  return {BreakpointList{listed}};
}

}  // namespace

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
      {.name = "ignore",
       .shortest = 2,
       .usage = "NUMBER COUNT",
       .summary = "Pass over a breakpoint's next hits",
       .examples = {{"ignore 1 7", "After 'break launch gate': stop at its eighth launch"}},
       .effect = Effect::breakpoints,
       .run = ignore_hits},
      {.name = "commands",
       .shortest = 4,
       .usage = "[NUMBERS]",
       .summary = "Run the following lines, up to 'end', at each stop there",
       .effect = Effect::breakpoints,
       .run = set_breakpoint_commands,
       .runs_others = true},
      gdb_command("save breakpoints", 1, Effect::none, save_breakpoints),
      {.name = "info breakpoints", .shortest = 1, .summary = "List the breakpoints", .run = list_breakpoints},
  };
}

}  // namespace warpsight
