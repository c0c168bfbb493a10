#include "ui_dap/state/thread_table.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace warpsight::dap {
namespace {

constexpr std::size_t most_notable_threads = 16;

Json gpu_thread_json(std::int64_t id, BlockIndex block, ThreadIndex thread, const std::string& role) {
  return {{"id", id},
          {"name",
           fmt::format("block {} thread {}{}{}", to_string(block), to_string(thread), role.empty() ? "" : ": ", role)}};
}

}  // namespace

void ThreadTable::on_new_stop() {
  const auto& stop = *session_.stop();
  // Listing the host's threads takes longer than all the rest after a step, and they don't run while a warp steps.
  host_is_outdated_ |= stop.kind != StopKind::step || !std::holds_alternative<GpuFocus>(stop.focus);
  notable_ = stop.report ? notable_threads(*stop.report, most_notable_threads) : std::vector<NotableThread>();
  gpu_focus_.reset();
  follow_focus();
}

void ThreadTable::follow_focus() {
  if (const auto* const gpu = std::get_if<GpuFocus>(&session_.focus())) gpu_focus_ = *gpu;
}

Json ThreadTable::list(bool is_running) {
  const auto is_stopped = [&] { return !is_running && session_.stop() != nullptr; };
  const bool is_dump = std::holds_alternative<DumpTarget>(session_.target());
  if (is_stopped() && !is_dump && host_is_outdated_) {
    try {
      host_ = host_threads(session_);
      host_is_outdated_ = false;
    } catch (const Error&) {
      host_.clear();  // A recording may not have them.
    }
  }
  auto threads = Json::array();
  if (is_stopped()) {
    const auto is_focus = [&](const NotableThread& each) {
      return gpu_focus_ && each.place.slot == gpu_focus_->slot && each.place.lane == gpu_focus_->lane;
    };
    if (gpu_focus_) {
      const auto same = std::ranges::find_if(notable_, is_focus);
      threads.push_back(gpu_thread_json(gpu_focus_id, gpu_focus_->block, gpu_focus_->thread,
                                        same != notable_.end() ? same->role : ""));
    }
    for (int id = gpu_focus_id; const auto& each : notable_) {
      ++id;
      if (!is_focus(each)) threads.push_back(gpu_thread_json(id, each.place.block, each.place.thread, each.role));
    }
  } else if (!is_running) {
    return threads;
  }
  for (const auto& thread : host_) {
    threads.push_back(
        {{"id", thread.focus.thread}, {"name", fmt::format("{} {}", describe(thread.focus), thread.name)}});
  }
  // An editor can pause only a thread that it knows, and gdb lists none while the program runs.
  if (threads.empty() && !is_dump) {
    const auto* const host = std::get_if<HostFocus>(&session_.focus());
    const HostFocus thread = host != nullptr ? *host : HostFocus{};
    threads.push_back({{"id", thread.thread}, {"name", describe(thread)}});
  }
  return threads;
}

int ThreadTable::id_of_session_focus() const {
  if (std::holds_alternative<GpuFocus>(session_.focus())) return gpu_focus_id;
  const auto* const host = std::get_if<HostFocus>(&session_.focus());
  return host != nullptr ? host->thread : 1;
}

Focus ThreadTable::focus_of(std::int64_t id) {
  if (id == gpu_focus_id && gpu_focus_) return *gpu_focus_;
  if (id > gpu_focus_id && id <= gpu_focus_id + std::ssize(notable_)) {
    const auto place = notable_[id - gpu_focus_id - 1].place;
    return session_.resolve(focus_on(place.slot, place.lane));
  }
  if (id < 1 || id >= gpu_focus_id || std::holds_alternative<DumpTarget>(session_.target())) {
    fail("There is no thread {}.", id);
  }
  return HostFocus{static_cast<int>(id)};
}

void ThreadTable::select(const Context& context) {
  if (context.focus != session_.focus()) {
    if (const auto* const gpu = std::get_if<GpuFocus>(&context.focus))
      session_.set_focus(focus_on(gpu->slot, gpu->lane));
    if (const auto* const host = std::get_if<HostFocus>(&context.focus)) session_.set_focus(*host);
  }
  if (context.frame != session_.context().frame) session_.select_frame(context.frame);
}

Json cuda_focus_json(const std::optional<GpuFocus>& focus) {
  if (!focus) return Json::object();
  const auto xyz = [](auto index) { return Json{{"x", index.x}, {"y", index.y}, {"z", index.z}}; };
  return {{"focus",
           {{"type", "software"},
            {"blockIdx", xyz(focus->block)},
            {"threadIdx", xyz(focus->thread)},
            {"device", number(focus->slot.device)},
            {"sm", number(focus->slot.sm)},
            {"warp", number(focus->slot.warp)},
            {"lane", number(focus->lane)}}}};
}

}  // namespace warpsight::dap
