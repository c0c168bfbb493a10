#include "ui_dap/state/scopes.hpp"

#include <cstring>

#include "base/text.hpp"
#include "debugger/session/build_advice.hpp"
#include "debugger/session/kernel_arguments.hpp"
#include "debugger/session/machine_state.hpp"
#include "debugger/session/navigation.hpp"
#include "debugger/session/stop_reports.hpp"
#include "debugger/session/values.hpp"
#include "ui_dap/state/memory_reference.hpp"

namespace warpsight::dap {
namespace {

using FormatKind = NumberFormat::Kind;

const GpuFocus& gpu_thread_of(const FrameScope& scope) { return std::get<GpuFocus>(scope.context.focus); }

std::vector<Row> rows_for(const FrameScope& scope, const std::vector<Variable>& variables) {
  std::vector<Row> rows;
  rows.reserve(variables.size());
  for (const auto& variable : variables) rows.push_back(variable_row(scope, variable));
  return rows;
}

// Says why a kernel has no variables, or why they can't be trusted.
std::vector<Row> with_caveat(const FrameScope& scope, std::vector<Row> rows) {
  if (!std::holds_alternative<GpuFocus>(scope.context.focus)) return rows;
  if (rows.empty())
    return {{.name = "none", .value = advice_for_variables(*scope.session) + " See Parameters and Registers."}};
  if (const auto* const stop = scope.session->stop(); stop != nullptr && is_failure(stop->kind)) {
    rows.insert(rows.begin(), {.name = "⚠", .value = "A variable past its last use may show another value."});
  }
  return rows;
}

std::vector<Row> local_rows(const FrameScope& scope) {
  return with_caveat(scope, rows_for(scope, local_variables(*scope.session, scope.context)));
}

// A struct or an array opens into its members, each again across the warp.
std::vector<Row> rows_across_warp(const FrameScope& scope, const std::vector<Variable>& variables) {
  constexpr std::size_t most_rows = 64;
  Tasks tasks;
  std::vector<Future<Row>> pending;
  for (const auto& variable : variables) {
    if (variable.expression.empty() || variable.value.empty() || pending.size() == most_rows) continue;
    pending.push_back(tasks.spawn([&]() -> Row {
      if (variable.kind == Variable::Kind::aggregate) {
        return {.name = variable.name, .value = "{…}", .children = [scope, members = variable.children](Page) {
                  return rows_across_warp(scope, members);
                }};
      }
      try {
        // A run of repeated elements has its first one's expression, so it is named for that.
        const auto dots = variable.name.find("..");
        return across_warp_row(scope, dots == std::string::npos ? variable.name : variable.name.substr(0, dots) + "]",
                               variable.expression);
      } catch (const Error& error) {
        return {.name = variable.name, .value = fmt::format("<error: {}>", error.what())};
      }
    }));
  }
  std::vector<Row> rows;
  rows.reserve(pending.size());
  for (const auto& row : pending) rows.push_back(row.get());
  return rows;
}

// 32 bits have no type, so they open into each way of reading them.
RowLister readings_of(std::uint32_t bits) {
  return [bits](Page) {
    std::vector<Row> rows;
    for (const NumberFormat format : {NumberFormat{FormatKind::signed_integer, 4},
                                      {FormatKind::unsigned_integer, 4},
                                      {FormatKind::floating, 4},
                                      {FormatKind::floating, 2},
                                      {FormatKind::bfloat, 2}}) {
      rows.push_back({.name = name_of(format), .value = format_register(bits, format)});
    }
    return rows;
  };
}

std::vector<Row> gpu_register_rows(const FrameScope& scope) {
  const auto& thread = gpu_thread_of(scope);
  const auto names = allocated_registers(*scope.session, thread);
  const auto values = read_registers(*scope.session, {thread}, names).at(0);
  std::vector<Row> rows;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const auto name = to_string(names[at]);
    auto& row = rows.emplace_back(Row{.name = name, .value = "<unavailable>", .expression = "$" + name});
    if (!values[at]) continue;
    const bool is_word = names[at].kind == RegisterClass::general || names[at].kind == RegisterClass::uniform;
    row.value = is_word ? fmt::format("{:#010x}", *values[at]) : std::to_string(*values[at]);
    if (is_word) row.children = readings_of(*values[at]);
    row.assign = [session = scope.session, thread, which = names[at], old = *values[at]](const std::string& text) {
      write_register(*session, thread, which, parse_register(text, std::nullopt, old));
    };
  }
  return rows;
}

std::vector<Row> host_register_rows(const FrameScope& scope) {
  std::vector<Row> rows;
  for (const auto& each : host_registers(*scope.session, scope.context)) {
    rows.push_back({.name = each.name,
                    .value = each.bits,
                    .expression = "$" + each.name,
                    .assign = assigner_for(scope, "$" + each.name)});
  }
  return rows;
}

// All of the block's shared memory, as one array for each type that it might hold.
std::vector<Row> shared_memory_rows(const FrameScope& scope) {
  const auto snapshot = scope.session->snapshot();
  const auto* const warp = snapshot->warp_at(gpu_thread_of(scope).slot);
  const std::uint64_t size = warp != nullptr ? snapshot->shared_size(*warp).value_or(0) : 0;
  if (size == 0) return {{.name = "none", .value = "This block has no shared memory."}};
  std::vector<Row> rows;
  for (const NumberFormat format : {NumberFormat{FormatKind::floating, 4},
                                    {FormatKind::floating, 2},
                                    {FormatKind::bfloat, 2},
                                    {FormatKind::signed_integer, 4},
                                    {FormatKind::hex, 4}}) {
    const auto elements = [scope, format](Page page) {
      const MemoryLocation start{MemorySpace::shared, page.start * format.size};
      std::vector<Row> cells;
      if (page.count == 0) return cells;
      const auto bytes = read_memory(*scope.session, scope.context.focus, start, page.count * format.size);
      for (std::size_t offset = 0; offset + format.size <= bytes.size(); offset += format.size) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &bytes[offset], format.size);
        cells.push_back({.name = fmt::format("{:#x}", start.address + offset), .value = format_number(bits, format)});
      }
      return cells;
    };
    const auto length = size / format.size;
    rows.push_back({.name = "as " + name_of(format),
                    .value = counted(length, "element"),
                    .memory_reference = to_string(MemoryReference{scope.thread_id, 0, MemorySpace::shared, "0"}),
                    .children = paged(length, elements),
                    .indexed_children = length});
  }
  return rows;
}

std::vector<Row> coordinate_rows(const FrameScope& scope) {
  const auto& thread = gpu_thread_of(scope);
  std::vector<Row> rows{{"threadIdx", to_string(thread.thread)}, {"blockIdx", to_string(thread.block)}};
  const auto snapshot = scope.session->snapshot();
  for (const auto& grid : snapshot->grids()) {
    if (grid.device != thread.slot.device || grid.id != thread.grid) continue;
    rows.push_back({"blockDim", to_string(grid.threads)});
    rows.push_back({"gridDim", grid.blocks_known ? to_string(grid.blocks) : "unknown"});
    if (grid.cluster) rows.push_back({"clusterDim", to_string(*grid.cluster)});
  }
  const auto lanes = lanes_of_warp(*scope.session, thread);
  rows.insert(rows.end(), {{"kernel", std::to_string(number(thread.kernel))},
                           {"device", std::to_string(number(thread.slot.device))},
                           {"sm", std::to_string(number(thread.slot.sm))},
                           {"warp", std::to_string(number(thread.slot.warp))},
                           {"lane", std::to_string(number(thread.lane))},
                           {"active lanes", fmt::format("{:#010x}", lanes.active.bits())}});
  return rows;
}

}  // namespace

std::vector<VariableScope> scopes_of(const FrameScope& scope) {
  const auto listed_by = [&](std::vector<Row> (*rows)(const FrameScope&)) {
    return [scope, rows](Page) { return rows(scope); };
  };
  const VariableScope locals{"Locals", "locals", false, listed_by(local_rows)};
  if (!std::holds_alternative<GpuFocus>(scope.context.focus)) {
    return {locals, {"Registers", "registers", true, listed_by(host_register_rows)}};
  }
  const auto across_warp = [](const FrameScope& frame) {
    return with_caveat(frame, rows_across_warp(frame, local_variables(*frame.session, frame.context)));
  };
  const auto parameters = [](const FrameScope& frame) {
    auto found = kernel_arguments(*frame.session, gpu_thread_of(frame));
    return rows_for({frame.session, frame.thread_id, found.context}, found.variables);
  };
  return {locals,
          {"Locals across the warp", "", true, listed_by(across_warp)},
          {"Registers", "registers", true, listed_by(gpu_register_rows)},
          {"Shared memory", "", true, listed_by(shared_memory_rows)},
          {"Parameters", "arguments", true, listed_by(parameters)},
          {"Coordinates", "", true, listed_by(coordinate_rows)}};
}

}  // namespace warpsight::dap
