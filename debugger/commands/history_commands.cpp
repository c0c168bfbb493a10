#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "debugger/history/allocations.hpp"
#include "debugger/history/tensor_places.hpp"

namespace warpsight {
namespace {

constexpr std::size_t usual_launch_count = 20;
constexpr std::string_view launches_usage = "'launches' takes a count, or 'number N' for one launch in full.";

std::string launched_name(const history::Operation& launch) {
  if (launch.kind == history::OperationKind::graph)
    return fmt::format("graph {}, replay {}", launch.graph, launch.replay);
  return launch.symbol.empty() ? "unknown" : readable_name(sass::demangle(launch.symbol));
}

Datum launch_shape(const history::Operation& launch) {
  if (launch.kind == history::OperationKind::graph) return {};
  const auto brief = [](Extent extent) {
    return extent.y == 1 && extent.z == 1 ? std::to_string(extent.x) : to_string(extent);
  };
  return fmt::format("<<<{},{}{}>>>", brief(launch.blocks), brief(launch.threads),
                     launch.shared_bytes != 0 ? fmt::format(",{}", launch.shared_bytes) : "");
}

Table launch_table(const history::History& history, const std::vector<history::Operation>& launches, bool are_nodes) {
  Table table{are_nodes ? "graph_nodes" : "launches",
              {are_nodes ? "node" : "number", "kernel", "shape", "stream", are_nodes ? "captured_at" : "launched_at"},
              {}};
  for (const auto& launch : launches) {
    const auto place = history::site_name(history.stack(launch.stack));
    table.rows.push_back({static_cast<std::int64_t>(are_nodes ? launch.node : launch.number), launched_name(launch),
                          launch_shape(launch),
                          launch.stream != history::no_stream ? Datum(std::int64_t{launch.stream}) : Datum(),
                          place.empty() ? Datum() : place});
  }
  return table;
}

Table parameter_table(const history::History& history, const history::Operation& launch) {
  constexpr std::size_t most_bytes = 32;
  Table table{"parameters", {"parameter", "bytes", "value", "points_into"}, {}};
  for (const auto& [offset, size] : launch.parameter_places) {
    if (!launch.parameters || offset + std::size_t{size} > launch.parameters->size()) break;
    const auto bytes = std::string_view(*launch.parameters).substr(offset, size);
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), std::min(bytes.size(), sizeof word));
    const std::vector<std::uint8_t> shown(bytes.begin(), bytes.begin() + std::min(bytes.size(), most_bytes));
    const auto allocation = size == sizeof word ? history::allocation_at(history, word, launch.time) : std::nullopt;
    table.rows.push_back({std::ssize(table.rows) + 1, std::int64_t{size},
                          size <= sizeof word
                              ? fmt::format("{:#x}", word)
                              : fmt::format("{:02x}{}", fmt::join(shown, " "), size > most_bytes ? " ..." : ""),
                          allocation ? Datum(history::describe_allocation(*allocation)) : Datum()});
  }
  return table;
}

Outputs show_launch(const history::History& history, std::uint64_t number) {
  const auto all = history.launches(std::numeric_limits<std::size_t>::max());
  const auto launch = std::ranges::find(all, number, &history::Operation::number);
  if (launch == all.end())
    fail("The history has no launch {}. It holds those from {} to {}.", number, all.front().number, all.back().number);
  Outputs outputs{launch_table(history, {*launch}, false)};
  auto details = launch->kind == history::OperationKind::graph
                     ? launch_table(history, history.graph_nodes(launch->graph), true)
                     : parameter_table(history, *launch);
  if (!details.rows.empty()) outputs.emplace_back(std::move(details));
  auto stack = history.stack(launch->stack);
  outputs.emplace_back(Backtrace{std::move(stack.python_frames.empty() ? stack.host_frames : stack.python_frames)});
  return outputs;
}

Outputs list_launches(const Call& call) {
  std::string_view arguments = call.arguments;
  const bool is_one = take_flag(arguments, "number");
  const auto number = arguments.empty() && !is_one ? usual_launch_count : parse_unsigned(arguments).value_or(0);
  if (number == 0) fail("{}", launches_usage);
  const auto history = call.session.require_history();
  if (history->launches(1).empty()) return {Message{"No kernel has been launched yet."}};
  return is_one ? show_launch(*history, number) : Outputs{launch_table(*history, history->launches(number), false)};
}

}  // namespace

std::vector<CommandSpec> history_commands() {
  return {{.name = "launches",
           .usage = "[COUNT | number N]",
           .summary = "The latest launches, and the line that made each",
           .examples = {{"launches 100", "The last hundred"},
                        {"launches number 7", "The parameters and the stack of the seventh"}},
           .run = list_launches,
           .keywords = {"number"}}};
}

}  // namespace warpsight
