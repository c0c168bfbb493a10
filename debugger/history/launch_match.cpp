#include "debugger/history/launch_match.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <type_traits>

#include "base/error.hpp"
#include "debugger/binary/cubin.hpp"
#include "debugger/history/history_file.hpp"
#include "debugger/history/stream_order.hpp"

namespace warpsight::history {
namespace {

// Keeps those that fit, unless none does.
template <class Fits>
void prefer(std::vector<LaunchMatch>& matches, Fits fits) {
  if (std::ranges::any_of(matches, fits)) std::erase_if(matches, std::not_fn(fits));
}

// The bytes between parameters are left out, since nothing sets them. NCCL passes only the start of its one parameter.
bool may_have_parameters(const HistoryFile& file, const agent::Operation& kernel, std::string_view seen) {
  const auto recorded = file.parameters_of(kernel).substr(0, seen.size());
  seen = seen.substr(0, recorded.size());
  return std::ranges::all_of(file.parameter_places(kernel), [&](const agent::ParameterPlace& place) {
    return place.offset > seen.size() ||
           recorded.substr(place.offset, place.bytes) == seen.substr(place.offset, place.bytes);
  });
}

// A live process doesn't tell where a grid's kernel starts, and `pc` may be in a function that it has called.
const sass::Symbol* kernel_of(const sass::Cubin& cubin, Address pc, const Grid& grid) {
  const auto* const function = cubin.function_at(pc);
  if (function != nullptr && function->is_kernel) return function;
  const auto named = std::ranges::find_if(
      cubin.functions(), [&](const sass::Symbol& symbol) { return symbol.is_kernel && symbol.name() == grid.kernel; });
  return named != cubin.functions().end() ? &*named : nullptr;
}

class KernelFilter {
 public:
  KernelFilter(const HistoryFile& file, const LaunchQuery& query) : file_(file), query_(query) {}

  bool operator()(const agent::Operation& kernel) {
    const auto [named, is_new] = has_name_.try_emplace(kernel.kernel);
    if (is_new) {
      const auto symbol = file_.symbol_of(kernel);
      const bool is_mangled = query_.symbol.starts_with("_Z");
      named->second =
          !symbol.empty() && (symbol == query_.symbol || (!is_mangled && sass::demangle(symbol) == query_.symbol));
    }
    return named->second && has_shape(kernel) && may_have_parameters(file_, kernel, query_.parameters);
  }

 private:
  bool has_shape(const agent::Operation& kernel) const {
    return query_.blocks.value_or(extent_of(kernel.blocks)) == extent_of(kernel.blocks) &&
           query_.threads.value_or(extent_of(kernel.threads)) == extent_of(kernel.threads);
  }

  const HistoryFile& file_;
  const LaunchQuery& query_;
  std::map<agent::ItemId, bool> has_name_;
};

template <class Get>
auto common(const std::vector<LaunchMatch>& matches, Get get) {
  const auto first = get(matches.front());
  const bool agree = std::ranges::all_of(matches, [&](const LaunchMatch& match) { return get(match) == first; });
  return agree ? std::optional(first) : std::nullopt;
}

bool is_same_call(const Frame& a, const Frame& b) {
  return a.function == b.function && a.file == b.file && a.line == b.line && (a.line || a.pc == b.pc);
}

// The innermost frames that all have.
HostStack common_stack(const History& history, const std::vector<LaunchMatch>& matches,
                       const agent::Operation* LaunchMatch::* operation) {
  std::vector<StackId> ids;
  for (const auto& match : matches) ids.push_back(stack_id((match.*operation)->stacks));
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  auto shared = history.stack(ids.front());
  for (std::size_t index = 1; index < ids.size(); ++index) {
    const auto other = history.stack(ids[index]);
    for (const auto frames : {&HostStack::host_frames, &HostStack::python_frames}) {
      (shared.*frames)
          .erase(std::ranges::mismatch(shared.*frames, other.*frames, is_same_call).in1, (shared.*frames).end());
    }
  }
  return shared;
}

bool may_have_id(const LaunchMatch& match, GridId grid) {
  const auto id = static_cast<std::uint64_t>(number(grid));
  return match.kernel != match.queued || (id >= match.queued->least_grid_id && id <= match.queued->greatest_grid_id);
}

// A program may change the parameters of a graph's nodes between replays, as XLA does.
std::vector<LaunchMatch> nodes_with_other_parameters(const History& history, LaunchQuery query) {
  query.parameters.clear();
  auto matches = matching_launches(history, query);
  std::erase_if(matches, [](const LaunchMatch& match) { return match.kernel == match.queued; });
  for (auto& match : matches) match.time = match.queued->time;
  return matches;
}

}  // namespace

LaunchQuery query_for(const Grid& grid, Snapshot* snapshot) {
  LaunchQuery query{.symbol = grid.kernel};
  if (volume(grid.threads) == 0) return query;
  query.threads = grid.threads;
  query.grid = grid.id;
  if (grid.blocks_known) query.blocks = grid.blocks;
  if (snapshot == nullptr) return query;
  const auto& warps = snapshot->warps();
  const auto warp = std::ranges::find_if(warps, [&](const Warp& each) {
    return each.grid == grid.id && each.slot.device == grid.device && !each.valid.empty();
  });
  const auto pc = grid.entry || warp == warps.end() ? grid.entry : warp->pc;
  const auto image = pc ? snapshot->code_at(grid.device, *pc) : std::nullopt;
  if (!image) return query;
  const sass::Cubin cubin(image->relocated);
  const auto* const kernel = kernel_of(cubin, *pc, grid);
  if (kernel == nullptr) return query;
  query.symbol = kernel->mangled;
  const auto parameters = cubin.layout(*kernel).parameters;
  if (warp == warps.end() || parameters.empty()) return query;
  const auto read = snapshot->read(*warp, warp->valid.first(), {MemorySpace::parameter, 0},
                                   parameters.back().offset + parameters.back().size);
  if (const auto* const bytes = std::get_if<std::vector<std::uint8_t>>(&read))
    query.parameters.assign(bytes->begin(), bytes->end());
  return query;
}

std::vector<LaunchMatch> matching_launches(const History& history, const LaunchQuery& query) {
  const auto& file = history.file();
  KernelFilter fits(file, query);
  std::multimap<std::uint32_t, const agent::Operation*> nodes;
  for (const auto* const node : file.graph_nodes()) {
    if (query.node.value_or(node->number) == node->number && fits(*node)) nodes.emplace(node->graph, node);
  }
  std::vector<LaunchMatch> matches;
  for (const auto* const queued : query.number || query.kernel_number ? file.queued() : unfinished_operations(file)) {
    if (query.number.value_or(queued->number) != queued->number) continue;
    if (queued->kind == agent::OperationKind::graph) {
      for (auto [node, end] = nodes.equal_range(queued->graph); node != end; ++node) {
        matches.push_back({node->second, queued, node->second->time});
      }
    } else if (queued->kind == agent::OperationKind::kernel && !query.node &&
               query.kernel_number.value_or(queued->ordinal) == queued->ordinal && fits(*queued)) {
      matches.push_back({queued, queued, queued->time});
    }
  }
  if (matches.empty() && !query.parameters.empty()) return nodes_with_other_parameters(history, query);
  if (query.grid) prefer(matches, [&](const LaunchMatch& match) { return may_have_id(match, *query.grid); });
  return matches;
}

std::optional<LaunchSite> site_of(const History& history, const std::vector<LaunchMatch>& matches, Sources& sources) {
  if (matches.empty()) return std::nullopt;
  auto stack = common_stack(history, matches, &LaunchMatch::kernel);
  LaunchSite site{std::move(stack.host_frames), std::move(stack.python_frames)};
  site.number = common(matches, [](const LaunchMatch& match) { return match.queued->number; });
  site.stream = common(matches, [](const LaunchMatch& match) { return match.queued->stream; });
  const auto& first = matches.front();
  if (first.kernel == first.queued) {
    if (site.number) site.kernel_number = first.kernel->ordinal;
  } else if (common(matches, [](const LaunchMatch& match) { return match.kernel; })) {
    site.graph = {first.kernel->graph, static_cast<std::uint32_t>(first.kernel->number),
                  common(matches, [](const LaunchMatch& match) { return match.queued->ordinal; }),
                  common_stack(history, matches, &LaunchMatch::queued)};
  }
  if (const auto* const own = user_frame(site.python_frames, site.host_frames))
    site.source_line = sources.line(own->file, *own->line);
  return site;
}

}  // namespace warpsight::history
