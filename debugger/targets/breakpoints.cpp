#include "debugger/targets/breakpoints.hpp"

#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"
#include "debugger/targets/stop_records.hpp"

namespace warpsight::gdb {
namespace {

mi::Reply change_breakpoints(Link& link, const mi::Command& command, const Context& context = {}) {
  return dialect::checked(link.act(context, command, Effect::breakpoints).get());
}

}  // namespace

BreakpointStatus insert_breakpoint(Link& link, const Context& context, const NewBreakpoint& wanted) {
  mi::Command command(fmt::format("-break-insert -f{}{}", wanted.enabled ? "" : " -d", wanted.temporary ? " -t" : ""));
  if (!wanted.condition.empty()) command.add("-c").add(wanted.condition);
  const auto reply = change_breakpoints(link, command.add("--").add(wanted.location), context);
  if (!reply["bkpt"]) fail("cuda-gdb did not set the breakpoint. {}", reply.log);
  return read_breakpoint(reply["bkpt"], link.code_is_loaded());
}

void delete_breakpoint(Link& link, int number) {
  change_breakpoints(link, mi::Command(fmt::format("-break-delete {}", number)));
}

void enable_breakpoint(Link& link, int number, bool enabled) {
  change_breakpoints(link, mi::Command(fmt::format("-break-{} {}", enabled ? "enable" : "disable", number)));
}

void set_condition(Link& link, int number, const std::string& condition, bool force) {
  change_breakpoints(link,
                     mi::Command::console(fmt::format("condition {}{} {}", force ? "-force " : "", number, condition)));
}

void set_ignore_count(Link& link, int number, int count) {
  const auto command = mi::Command::console(fmt::format("ignore {} {}", number, count));
  dialect::checked(link.act({}, command, Effect::breakpoints, Mode::computing).get());
}

void set_script(Link& link, int number, const std::vector<std::string>& lines) {
  mi::Command command(fmt::format("-break-commands {}", number));
  for (const auto& line : lines) command.add(line);
  change_breakpoints(link, command);
}

std::vector<BreakpointStatus> list_breakpoints(Link& link) {
  // It is an action, since a cached answer would not follow the changes.
  const auto reply = link.act({}, mi::Command("-break-list"), Effect::settings).get();
  std::vector<BreakpointStatus> all;
  for (const auto row : dialect::rows(dialect::checked(reply)))
    all.push_back(read_breakpoint(row, link.code_is_loaded()));
  return all;
}

void stop_on_launches(Link& link, bool stop) {
  const mi::Command command(fmt::format("-gdb-set cuda break_on_launch {}", stop ? "application" : "none"));
  dialect::checked(link.act({}, command, Effect::settings).get());
}

std::string line_location(std::string_view file, std::int64_t line) {
  return fmt::format("{}:{}", contains(file, " ") ? dialect::quote_argument(file) : std::string(file), line);
}

}  // namespace warpsight::gdb
