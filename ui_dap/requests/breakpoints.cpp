#include <algorithm>

#include "base/text.hpp"
#include "debugger/session/source_names.hpp"
#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {
namespace {

// `list_wanted` runs in the job, since it may have to ask cuda-gdb.
Json replace_list(Exchange& exchange, std::string_view list,
                  const std::function<std::vector<WantedBreakpoint>()>& list_wanted) {
  auto& debuggee = exchange.debuggee();
  auto described = Json::array();
  // An editor sends its empty lists again and again, which is no reason to interrupt the program.
  if (!exchange.arguments().objects("breakpoints").empty() || !debuggee.breakpoints.is_empty(list)) {
    debuggee.change_breakpoints([&] { described = debuggee.breakpoints.replace(list, list_wanted()); });
  }
  return {{"breakpoints", described}};
}

}  // namespace

Json on_set_breakpoints(Exchange& exchange) {
  const auto source = exchange.arguments().object("source");
  const auto list = source.text("path").value_or(std::to_string(source.integer("sourceReference").value_or(0)));
  return replace_list(exchange, list, [&] {
    const auto file = exchange.debuggee().sources.compiled_name(source);
    std::vector<WantedBreakpoint> wanted;
    for (const auto& each : exchange.arguments().objects("breakpoints")) {
      const auto first = exchange.connection.editor.first_line;
      const auto line = static_cast<int>(each.required_integer("line", first, INT32_MAX - 1)) + 1 - first;
      wanted.emplace_back(wanted_breakpoint(location_of(file, line), each)).line = line;
    }
    return wanted;
  });
}

Json on_set_function_breakpoints(Exchange& exchange) {
  return replace_list(exchange, BreakpointLists::functions, [&] {
    std::vector<WantedBreakpoint> wanted;
    for (const auto& each : exchange.arguments().objects("breakpoints")) {
      wanted.push_back(wanted_breakpoint(std::string(trim(each.required_text("name"))), each));
    }
    return wanted;
  });
}

Json on_set_instruction_breakpoints(Exchange& exchange) {
  return replace_list(exchange, BreakpointLists::instructions, [&] {
    std::vector<WantedBreakpoint> wanted;
    for (const auto& each : exchange.arguments().objects("breakpoints")) {
      const auto address = each.required_address("instructionReference") + each.offset("offset");
      wanted.push_back(wanted_breakpoint(fmt::format("*{:#x}", address), each));
    }
    return wanted;
  });
}

Json on_set_exception_breakpoints(Exchange& exchange) {
  const auto filters = exchange.arguments().texts("filters");
  const auto has = [&](std::string_view filter) { return std::ranges::count(filters, filter) > 0; };
  exchange.debuggee().change_breakpoints([&] { exchange.debuggee().choose_stops(has("launch"), has("api_error")); });
  return {};
}

}  // namespace warpsight::dap
