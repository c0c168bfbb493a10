#include "base/error.hpp"
#include "debugger/recording/recording.hpp"
#include "debugger/recording/state_json.hpp"

namespace warpsight::recording {
namespace {

SessionImage image_in(const Json& json) {
  const auto& cause = json.at("cause");
  const auto& report = json.at("report");
  const auto thread = focus_in(cause.at("focus"));
  const auto* const gpu_thread = std::get_if<GpuFocus>(&thread);
  return {
      .target = target_in(json.at("target")),
      .state = json.contains("exit") ? RunState(exit_in(json.at("exit"))) : Stopped{stop_in(json.at("stop"))},
      .context = {focus_in(json.at("focus")), json.at("frame").get<std::uint16_t>()},
      .breakpoints = list_in(json.at("breakpoints"), breakpoint_in),
      .cause = {.focus = gpu_thread != nullptr ? std::optional(*gpu_thread) : std::nullopt,
                .exception = unless_null<std::uint32_t>(cause.at("exception")),
                .error_pc = unless_null<Address>(cause.at("error_pc")),
                .broken = cause.at("broken")},
      .report_kind = parse_report_kind(report.at("kind").get<std::string>()),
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
             {{"focus", focus_json(image.cause.focus ? Focus(*image.cause.focus) : NoFocus{})},
              {"exception", or_null(image.cause.exception)},
              {"error_pc", or_null(image.cause.error_pc)},
              {"broken", image.cause.broken}}},
            {"report",
             {{"kind", image.report_kind ? name_of(*image.report_kind) : ""},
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
