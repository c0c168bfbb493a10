#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "debugger/recording/recording.hpp"

namespace warpsight::recording {
namespace {

using Json = nlohmann::json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
std::optional<T> unless_null(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<T>());
}

template <class Enum>
Enum enum_named(const Json& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name_of(static_cast<Enum>(value)) == name.get<std::string>()) return static_cast<Enum>(value);
  }
  fail("This recording names a state, '{}', that this warpsight doesn't know. Use a newer one.",
       name.get<std::string>());
}

template <class Tag>
Json triple_json(Triple<Tag> triple) {
  return {triple.x, triple.y, triple.z};
}

template <class Index>
Index triple_in(const Json& json) {
  return {json.at(0), json.at(1), json.at(2)};
}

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

template <class T, class Convert>
Json list_json(const std::vector<T>& items, Convert convert) {
  auto list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

template <class Convert>
auto list_in(const Json& json, Convert convert) {
  std::vector<decltype(convert(json))> items;
  items.reserve(json.size());
  for (const auto& item : json) items.push_back(convert(item));
  return items;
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
  using Kind = BreakpointRequest::Kind;
  const auto& request = breakpoint.request;
  return {{"number", breakpoint.number},
          {"kind", request.kind == Kind::code ? "code" : (request.kind == Kind::launch ? "launch" : "other")},
          {"location", request.location},
          {"condition", request.condition},
          {"block", request.block ? triple_json(*request.block) : Json()},
          {"thread", request.thread ? triple_json(*request.thread) : Json()},
          {"temporary", request.temporary},
          {"enabled", request.enabled},
          {"type", breakpoint.type},
          {"places", list_json(breakpoint.places, frame_json)},
          {"was_placed", breakpoint.was_placed},
          {"hits", breakpoint.hits},
          {"ignore_count", breakpoint.ignore_count},
          {"commands", breakpoint.commands}};
}

Breakpoint breakpoint_in(const Json& json) {
  using Kind = BreakpointRequest::Kind;
  const auto& kind = json.at("kind");
  BreakpointRequest request{.kind = kind == "code" ? Kind::code : (kind == "launch" ? Kind::launch : Kind::other),
                            .location = json.at("location"),
                            .condition = json.at("condition"),
                            .temporary = json.at("temporary"),
                            .enabled = json.at("enabled")};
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

SessionImage image_in(const Json& json) {
  const auto& cause = json.at("cause");
  const auto& report = json.at("report");
  return {
      .target = target_in(json.at("target")),
      .state = json.contains("exit") ? RunState(exit_in(json.at("exit"))) : Stopped{stop_in(json.at("stop"))},
      .context = {focus_in(json.at("focus")), json.at("frame").get<std::uint16_t>()},
      .breakpoints = list_in(json.at("breakpoints"), breakpoint_in),
      .stopping_thread = focus_in(cause.at("focus")),
      .exception = unless_null<std::uint32_t>(cause.at("exception")),
      .error_pc = unless_null<Address>(cause.at("error_pc")),
      .broken = cause.at("broken"),
      .report_kind = report.at("kind"),
      .progress = {enum_named(report.at("progress"), Progress::stalled), report.at("samples"), report.at("seconds")},
      .knows_launch_site = report.at("launch_site")};
}

}  // namespace

std::string image_json(const SessionImage& image) {
  Json json{{"target", target_json(image.target)},
            {"focus", focus_json(image.context.focus)},
            {"frame", image.context.frame},
            {"breakpoints", list_json(image.breakpoints, breakpoint_json)},
            {"cause",
             {{"focus", focus_json(image.stopping_thread)},
              {"exception", or_null(image.exception)},
              {"error_pc", or_null(image.error_pc)},
              {"broken", image.broken}}},
            {"report",
             {{"kind", image.report_kind},
              {"progress", name_of(image.progress.progress)},
              {"samples", image.progress.samples},
              {"seconds", image.progress.seconds},
              {"launch_site", image.knows_launch_site}}}};
  if (const auto* const stopped = std::get_if<Stopped>(&image.state)) json["stop"] = stop_json(stopped->stop);
  if (const auto* const exit = std::get_if<Exited>(&image.state)) json["exit"] = exit_json(*exit);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

SessionImage parse_image(std::string_view json) {
  try {
    return image_in(Json::parse(json));
  } catch (const Json::exception&) {
    fail("This recording is damaged: one of its stops can't be read.");
  }
}

}  // namespace warpsight::recording
