// A request of NVIDIA's extension, not of the protocol.

#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {
namespace {

template <class Index>
std::optional<Index> index_in(const Arguments& focus, const std::string& name) {
  if (focus.find(name) == nullptr) return std::nullopt;
  const auto index = focus.object(name);
  const auto part = [&](const char* axis) { return static_cast<std::uint32_t>(index.integer(axis).value_or(0)); };
  return Index{part("x"), part("y"), part("z")};
}

template <class Id>
std::optional<Id> id_in(const Arguments& focus, const std::string& name) {
  const auto id = focus.integer(name);
  return id ? std::optional(static_cast<Id>(*id)) : std::nullopt;
}

FocusRequest focus_request(const Arguments& focus) {
  const auto type = focus.required_text("type");
  if (type == "software") {
    const FocusRequest request{.block = index_in<BlockIndex>(focus, "blockIdx"),
                               .thread = index_in<ThreadIndex>(focus, "threadIdx")};
    if (!request.block && !request.thread) fail("A software focus needs 'blockIdx' or 'threadIdx'.");
    return request;
  }
  if (type != "hardware") fail("The focus's 'type' must be \"software\" or \"hardware\", not \"{}\".", type);
  const FocusRequest request{.device = id_in<DeviceId>(focus, "device"),
                             .sm = id_in<SmId>(focus, "sm"),
                             .warp = id_in<WarpId>(focus, "warp"),
                             .lane = id_in<LaneId>(focus, "lane")};
  if (!request.device && !request.sm && !request.warp && !request.lane) {
    fail("A hardware focus needs 'sm', 'warp' or 'lane'.");
  }
  return request;
}

}  // namespace

Json on_change_cuda_focus(Exchange& exchange) {
  const auto request = focus_request(exchange.arguments().object("focus"));
  exchange.perform([&] { exchange.debuggee().move_focus(request); });
  return cuda_focus_json(exchange.debuggee().threads.gpu_focus());
}

}  // namespace warpsight::dap
