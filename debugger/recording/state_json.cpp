#include "debugger/recording/state_json.hpp"

#include "base/overloaded.hpp"

namespace warpsight::recording {

Json focus_json(const Focus& focus) {
  if (const auto* const host = std::get_if<HostFocus>(&focus)) return {{"host_thread", host->thread}};
  const auto* const gpu = std::get_if<GpuFocus>(&focus);
  if (gpu == nullptr) return {};
  return {{"kernel", gpu->kernel},
          {"grid", gpu->grid},
          {"block", triple_json(gpu->block)},
          {"thread", triple_json(gpu->thread)},
          {"device", gpu->slot.device},
          {"sm", gpu->slot.sm},
          {"warp", gpu->slot.warp},
          {"lane", gpu->lane}};
}

Focus focus_in(const Json& json) {
  if (json.is_null()) return NoFocus{};
  if (json.contains("host_thread")) return HostFocus{json.at("host_thread")};
  if (json.at("lane").get<std::uint32_t>() >= lanes_per_warp)
    fail("This recording is damaged: a lane is out of range.");
  return GpuFocus{json.at("kernel"),
                  json.at("grid"),
                  triple_in<BlockIndex>(json.at("block")),
                  triple_in<ThreadIndex>(json.at("thread")),
                  {json.at("device"), json.at("sm"), json.at("warp")},
                  json.at("lane")};
}

Json frame_json(const Frame& frame) {
  return {{"function", frame.function},
          {"file", frame.file},
          {"line", or_null(frame.line)},
          {"pc", or_null(frame.pc)},
          {"inlined", frame.inlined}};
}

Frame frame_in(const Json& json) {
  return {json.at("function"), json.at("file"), unless_null<int>(json.at("line")), unless_null<Address>(json.at("pc")),
          json.at("inlined")};
}

Json stop_json(const Stop& stop) {
  return {{"kind", name_of(stop.kind)},
          {"focus", focus_json(stop.focus)},
          {"place", frame_json(stop.place)},
          {"breakpoint", or_null(stop.breakpoint)},
          {"detail", stop.detail}};
}

Stop stop_in(const Json& json) {
  return {enum_named(json.at("kind"), StopKind::opened), focus_in(json.at("focus")), frame_in(json.at("place")),
          unless_null<int>(json.at("breakpoint")), json.at("detail")};
}

Json exit_json(const Exited& exit) {
  return {{"code", or_null(exit.code)},
          {"signal", exit.signal},
          {"passed_traps", list_json(exit.passed_traps, stop_json)},
          {"passed_trap_count", exit.passed_trap_count}};
}

Exited exit_in(const Json& json) {
  return {unless_null<int>(json.at("code")), json.at("signal"), list_in(json.at("passed_traps"), stop_in),
          json.at("passed_trap_count")};
}

Json breakpoint_json(const Breakpoint& breakpoint) {
  using RequestKind = BreakpointRequest::Kind;
  const auto& request = breakpoint.request;
  return {
      {"number", breakpoint.number},
      {"kind", request.kind == RequestKind::code ? "code" : (request.kind == RequestKind::launch ? "launch" : "other")},
      {"location", request.location},
      {"condition", request.condition},
      {"block", request.block ? triple_json(*request.block) : Json()},
      {"thread", request.thread ? triple_json(*request.thread) : Json()},
      {"temporary", request.temporary},
      {"enabled", request.enabled},
      {"launch_number", request.launch_number.value_or(0)},
      {"when_done", request.when_done},
      {"type", breakpoint.type},
      {"places", list_json(breakpoint.places, frame_json)},
      {"was_placed", breakpoint.was_placed},
      {"hits", breakpoint.hits},
      {"ignore_count", breakpoint.ignore_count},
      {"commands", breakpoint.commands}};
}

Breakpoint breakpoint_in(const Json& json) {
  using RequestKind = BreakpointRequest::Kind;
  const auto& kind = json.at("kind");
  BreakpointRequest request{
      .kind = kind == "code" ? RequestKind::code : (kind == "launch" ? RequestKind::launch : RequestKind::other),
      .location = json.at("location"),
      .condition = json.at("condition"),
      .temporary = json.at("temporary"),
      .enabled = json.at("enabled"),
      .when_done = json.value("when_done", false)};
  if (const auto number = json.value("launch_number", std::uint64_t{0}); number != 0) request.launch_number = number;
  if (!json.at("block").is_null()) request.block = triple_in<BlockIndex>(json.at("block"));
  if (!json.at("thread").is_null()) request.thread = triple_in<ThreadIndex>(json.at("thread"));
  return {.number = json.at("number"),
          .request = request,
          .type = json.at("type"),
          .places = list_in(json.at("places"), frame_in),
          .was_placed = json.at("was_placed"),
          .hits = json.at("hits"),
          .ignore_count = json.at("ignore_count"),
          .commands = json.at("commands")};
}

Json target_json(const Target& target) {
  return std::visit(Overloaded{[](const NoTarget&) { return Json::object(); },
                               [](const ProgramTarget& program) { return Json{{"program", program.path}}; },
                               [](const DumpTarget& dump) { return Json{{"dump", dump.path}}; },
                               [](const AttachedTarget& process) { return Json{{"pid", process.pid}}; },
                               [](const ServerTarget& server) {
                                 return Json{{"server", server.address}, {"program", server.program}};
                               }},
                    target);
}

Target target_in(const Json& json) {
  if (json.contains("server")) return ServerTarget{json.at("server"), json.at("program")};
  if (json.contains("program")) return ProgramTarget{json.at("program")};
  if (json.contains("dump")) return DumpTarget{json.at("dump")};
  if (json.contains("pid")) return AttachedTarget{json.at("pid")};
  return NoTarget{};
}

}  // namespace warpsight::recording
