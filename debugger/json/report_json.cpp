#include "debugger/json/report_json.hpp"

#include <fmt/format.h>

#include "debugger/diagnosis/clusters.hpp"
#include "debugger/diagnosis/processes/process_state.hpp"
#include "debugger/json/json_document.hpp"

namespace warpsight {
namespace report_fields {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema = 1;

Json text(const std::string& value) { return value.empty() ? Json() : Json(value); }
Json address(std::optional<Address> value) { return value ? Json(fmt::format("{:#x}", *value)) : Json(); }

template <class T>
Json field(const T& value) {
  return value;
}
template <class Tag>
Json field(const Triple<Tag>& triple) {
  return {triple.x, triple.y, triple.z};
}
Json field(MemorySpace space) { return name_of(space); }
Json field(const Frame& frame);
Json field(const Grid& grid);
Json field(const ThreadPlace& place);
Json field(const ReportedAccess& access);
Json field(const GuiltyThread& guilty);
Json field(const Culprit& culprit);
Json field(const Rival& rival);
Json field(const OriginOperand& operand);
Json field(const NanOrigin& origin);
Json field(const PolledWord& word);
Json field(const MbarrierState& state);
Json field(const WaitGroup& group);
Json field(const GraphNode& node);
Json field(const LaunchSite& site);
Json field(const Allocation& allocation);
Json field(const Cause& cause);
Json field(const ThreadState& thread);
Json field(const JobProcess& process);
Json field(const BadIndex& index);
Json field(const TensorCopy& copy);

template <class T>
Json field(const std::optional<T>& value) {
  return value ? field(*value) : Json();
}
template <class T>
Json field(const std::vector<T>& values) {
  Json array = Json::array();
  for (const auto& value : values) array.push_back(field(value));
  return array;
}

Json lanes(LaneMask mask) {
  Json array = Json::array();
  for (const auto lane : mask.lanes()) array.push_back(number(lane));
  return array;
}

Json field(const Frame& frame) {
  return {{"function", text(frame.function)},
          {"file", text(frame.file)},
          {"line", field(frame.line)},
          {"pc", address(frame.pc)},
          {"inlined", frame.inlined}};
}

Json field(const Grid& grid) {
  if (volume(grid.blocks) == 0) return {};
  return {{"device", number(grid.device)},
          {"grid", number(grid.id)},
          {"grid_dim", grid.blocks_known ? field(grid.blocks) : Json()},
          {"block_dim", field(grid.threads)},
          {"cluster_dim", field(grid.cluster)}};
}

Json field(const ThreadPlace& place) {
  return {{"block", field(place.block)}, {"thread", field(place.thread)},   {"device", number(place.slot.device)},
          {"sm", number(place.slot.sm)}, {"warp", number(place.slot.warp)}, {"lane", number(place.lane)}};
}

Json field(const ReportedAccess& access) {
  return {{"space", field(access.space)}, {"direction", text(access.direction)}, {"bytes", field(access.bytes)}};
}

Json field(const GuiltyThread& guilty) {
  auto json = field(guilty.place);
  json["address"] = address(guilty.address);
  return json;
}

Json field(const Culprit& culprit) {
  const GuiltyThread* const lowest = culprit.threads.empty() ? nullptr : &culprit.threads.front();
  auto threads = field(culprit.threads);
  // compute-sanitizer doesn't say where in the hardware a thread ran.
  for (auto& thread : threads) {
    if (!culprit.warp) thread.update({{"device", nullptr}, {"sm", nullptr}, {"warp", nullptr}, {"lane", nullptr}});
  }
  return {{"block", lowest != nullptr ? field(lowest->place.block) : field(culprit.block)},
          {"thread", lowest != nullptr ? field(lowest->place.thread) : Json()},
          {"address", lowest != nullptr ? address(lowest->address) : Json()},
          {"certainty", name_of(culprit.certainty)},
          {"reason", text(culprit.reason)},
          {"threads", threads},
          {"further_warps", culprit.further_warps},
          {"guilty_lanes", lanes(culprit.guilty)},
          {"candidate_lanes", lanes(culprit.candidates)}};
}

Json field(const OriginOperand& operand) {
  return {{"value", operand.value},
          {"type", operand.type},
          {"frames", field(operand.frames)},
          {"loaded_from", address(operand.loaded_from)},
          {"launch_site", field(operand.launch_site)},
          {"from_host", operand.from_host}};
}

Json field(const NanOrigin& origin) {
  return {{"frames", field(origin.frames)},
          {"instruction", origin.instruction},
          {"operands", field(origin.operands)},
          {"operation", origin.operation},
          {"source_line", field(origin.source_line)},
          {"block", field(origin.block)},
          {"thread", field(origin.thread)}};
}

Json field(const Rival& rival) {
  return {{"thread", field(rival.thread)},
          {"direction", rival.direction},
          {"frames", field(rival.frames)},
          {"source_line", field(rival.source_line)}};
}

Json ranges(const std::vector<IndexRange>& all, Extent extent) {
  Json array = Json::array();
  for (const auto& range : all) {
    array.push_back({{"first", field(from_linear<Extent>(range.first, extent))},
                     {"last", field(from_linear<Extent>(range.last, extent))}});
  }
  return array;
}

Json thread_sets(const std::vector<ThreadSet>& sets, const Grid& grid) {
  Json array = Json::array();
  for (const auto& set : sets) {
    array.push_back({{"blocks", ranges(set.blocks, grid.blocks)}, {"threads", ranges(set.threads, grid.threads)}});
  }
  return array;
}

Json field(const PolledWord& word) {
  return {{"space", field(word.space)},
          {"address", address(word.address)},
          {"relation", text(word.relation)},
          {"value", address(word.value)}};
}

Json field(const MbarrierState& state) {
  return {{"phase", state.phase},
          {"expected", state.expected},
          {"pending", state.pending},
          {"pending_bytes", state.pending_bytes}};
}

Json field(const WaitGroup& group) {
  return {{"threads", group.thread_count},
          {"state", name_of(group.state)},
          {"frames", field(group.frames)},
          {"suspect", group.suspect},
          {"kernel", text(group.grid.kernel)},
          {"launch", field(group.grid)},
          {"members", thread_sets(group.members, group.grid)},
          {"representative", field(group.representative)},
          {"source_line", field(group.source_line)},
          {"pc", address(group.pc)},
          {"instruction", text(group.instruction)},
          {"barrier", field(group.barrier)},
          {"barrier_threads", field(group.barrier_threads)},
          {"polled", field(group.polled)},
          {"mbarrier", field(group.mbarrier)},
          {"waits_for", field(group.waits_for)},
          {"exited", thread_sets(group.exited, group.grid)},
          {"notes", field(group.notes)}};
}

// Python's frames call the native ones, so they come after them.
Json frames_of(const HostStack& stack) {
  auto frames = stack.host_frames;
  frames.insert(frames.end(), stack.python_frames.begin(), stack.python_frames.end());
  return frames.empty() ? Json() : field(frames);
}

Json field(const GraphNode& node) {
  return {{"graph", node.graph},
          {"node", node.node},
          {"replay", field(node.replay)},
          {"replayed_at", frames_of(node.replayed_at)}};
}

Json field(const Allocation& allocation) {
  const auto& tensor = allocation.tensor;
  return {{"address", address(allocation.address)},
          {"bytes", allocation.bytes},
          {"allocated_at", frames_of(allocation.allocated_at)},
          {"freed_at", allocation.freed_at ? frames_of(*allocation.freed_at) : Json()},
          {"name", tensor ? text(tensor->name) : Json()},
          {"dtype", tensor ? text(tensor->dtype) : Json()},
          {"shape", tensor ? field(tensor->shape) : Json()}};
}

Json field(const LaunchSite& site) {
  return {{"host_frames", field(site.host_frames)},
          {"python_frames", field(site.python_frames)},
          {"python_main_thread", field(site.python_main_thread)},
          {"number", field(site.number)},
          {"kernel_number", field(site.kernel_number)},
          {"stream", field(site.stream)},
          {"graph", field(site.graph)},
          {"source_line", field(site.source_line)},
          {"model_frame", field(site.model_frame)},
          {"model_line", field(site.model_line)}};
}

Json field(const Cause& cause) { return {{"id", name_of(cause.id)}, {"text", cause.text}}; }

Json field(const BadIndex& index) {
  return {{"value", field(index.value)}, {"limit", field(index.limit)}, {"loaded_from", address(index.loaded_from)}};
}

Json field(const TensorCopy& copy) {
  const auto of_map = [&](auto member) { return copy.map ? field((*copy.map).*member) : Json(); };
  return {{"base", copy.map ? address(copy.map->base) : Json()},
          {"element_bytes", of_map(&TensorMap::element_bytes)},
          {"sizes", of_map(&TensorMap::sizes)},
          {"strides", of_map(&TensorMap::strides)},
          {"box", of_map(&TensorMap::box)},
          {"coordinates", field(copy.coordinates)},
          {"element_type", of_map(&TensorMap::element_type)},
          {"im2col", of_map(&TensorMap::is_im2col)},
          {"map_address", address(copy.map_address)},
          {"parameter_offset", field(copy.parameter_offset)}};
}

Json field(const ThreadState& thread) {
  return {{"id", thread.id},
          {"state", processes::describe_activity(thread)},
          {"cuda_call", text(thread.cuda_call)},
          {"stream", field(thread.stream)},
          {"host_frames", field(thread.stack.host_frames)},
          {"python_frames", field(thread.stack.python_frames)}};
}

Json field(const JobProcess& process) {
  const auto* const leading = processes::leading_thread(process);
  const auto stack = leading != nullptr ? leading->stack : HostStack{};
  const bool is_idle = process.gpu_examined || process.is_helper || process.has_exited;
  return {{"pid", process.pid},
          {"host", text(process.host)},
          {"rank", process.is_helper ? Json() : field(process.rank)},
          {"suspect", process.suspect},
          {"exited", process.has_exited},
          {"gpu", text(process.kernel ? process.kernel->name
                       : is_idle      ? "idle"
                                      : "")},
          {"host_frames", field(stack.host_frames)},
          {"python_frames", field(stack.python_frames)},
          {"launched_at", process.kernel ? frames_of(process.kernel->launched_at) : Json()},
          {"threads", field(process.threads)}};
}

Json progress(const std::optional<Hang>& hang) {
  if (!hang || hang->progress.progress == Progress::unknown) return {};
  const auto& finding = hang->progress;
  return {{"state", name_of(finding.progress)}, {"samples", finding.samples}, {"seconds", finding.seconds}};
}

Json whole(const Report& report) {
  return {{"source", text(report.source)},
          {"kind", name_of(report.kind)},
          {"kernel", report.grid ? text(report.grid->kernel) : Json()},
          {"frames", field(report.frames)},
          {"culprit", field(report.culprit)},
          {"groups", report.hang ? field(report.hang->groups) : Json()},
          {"summary", report.verdict.empty() ? report.title : report.title + ": " + report.verdict},
          {"launch", field(report.grid)},
          {"source_line", field(report.source_line)},
          {"pc", address(report.pc)},
          {"instruction", text(report.instruction)},
          {"exception_code", field(report.exception_code)},
          {"message", text(report.message)},
          {"access", field(report.access)},
          {"rival", field(report.rival)},
          {"origin", field(report.origin)},
          {"progress", progress(report.hang)},
          {"causes", field(report.causes)},
          {"processes", report.processes.empty() ? Json() : field(report.processes)},
          {"allocation", field(report.allocation)},
          {"index", field(report.index)},
          {"tensor_copy", field(report.tensor_copy)},
          {"evidence", field(report.evidence)},
          {"missing", field(report.missing)},
          {"next_steps", field(report.next_steps)},
          {"launch_site", field(report.launch_site)}};
}

Json document(const std::vector<Report>& reports, const std::vector<InputError>& errors) {
  Json json{{"schema", schema}, {"reports", Json::array()}, {"clusters", Json::array()}, {"errors", Json::array()}};
  for (const auto& report : reports) json["reports"].push_back(whole(report));
  for (const auto& cluster : cluster_reports(reports)) {
    Json sources = Json::array();
    for (const auto at : cluster.reports) sources.push_back(text(reports[at].source));
    json["clusters"].push_back({{"signature", cluster.signature}, {"sources", std::move(sources)}});
  }
  for (const auto& error : errors) json["errors"].push_back({{"source", error.source}, {"message", error.message}});
  return json;
}

}  // namespace
}  // namespace report_fields

nlohmann::ordered_json report_json(const Report& report) { return report_fields::whole(report); }

nlohmann::ordered_json frame_json(const Frame& frame) { return report_fields::field(frame); }

std::string reports_document(const std::vector<Report>& reports, const std::vector<InputError>& errors) {
  return json_document(report_fields::document(reports, errors));
}

}  // namespace warpsight
