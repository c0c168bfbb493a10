#include "ui_tty/console/state/stop_view.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight::console {

void StopView::follow(bool running_long) {
  const Stop* const stop = session_.stop();
  if (stop == nullptr) {
    resumed_ = true;
    if (!session_.has_process()) ++process_number_;
    if (running_long || !std::holds_alternative<Running>(session_.state())) stop_.reset();
    return;
  }
  const bool is_new = std::exchange(resumed_, false) || !stop_ || stop_->report != stop->report ||
                      stop_->place != stop->place || stop_->focus != stop->focus;
  if (is_new) {
    stop_ = *stop;
    first_context_ = session_.context();
    ++stop_number_;
    if (std::holds_alternative<DumpTarget>(session_.target())) ++process_number_;
  }
  if (is_new || context_ != session_.context()) ++view_number_;
  context_ = session_.context();
}

const WaitGroup* StopView::focused_group() const {
  const auto* const thread = gpu_focus();
  if (thread == nullptr || !stop_->report || !stop_->report->hang) return nullptr;
  return group_of(*stop_->report->hang, thread->slot.device, thread->grid, thread->block, thread->thread);
}

const Frame* StopView::fault_place() const {
  const bool faulty =
      stop_ && (stop_->kind == StopKind::fault || stop_->kind == StopKind::trap || stop_->kind == StopKind::assertion);
  return faulty ? &stop_->place : nullptr;
}

std::optional<Frame> StopView::place() {
  if (!stop_) return std::nullopt;
  if (in_first_frame()) {
    // Show the line of the barrier or the polling load. gdb reports the line after it.
    const auto* const group = focused_group();
    if (group != nullptr && group->state != WaitState::computing && !group->frames.empty()) {
      return *leading_frame(group->frames);
    }
    if (context_ == first_context_ && fault_place() == nullptr) return stop_->place;
  }
  const auto& frames = stack();
  if (!frames.current) return std::nullopt;
  return frames && context_.frame < std::ssize(*frames) ? (*frames)[context_.frame] : Frame{};
}

std::optional<Frame> StopView::place_to_show() {
  const auto* const focus = gpu_focus();
  const auto* const guilty = fault_place() != nullptr ? std::get_if<GpuFocus>(&stop_->focus) : nullptr;
  const bool in_guilty_warp = guilty != nullptr && focus != nullptr && focus->slot == guilty->slot;
  if (fault_place() != nullptr && in_first_frame() && (in_guilty_warp || context_.focus == stop_->focus)) {
    return stop_->place;
  }
  return place();
}

std::optional<bool> StopView::source_missing() {
  if (!stop_) return false;
  const auto frame = place_to_show();
  if (!frame) return std::nullopt;
  if (frame->file.empty() || !frame->line) return true;
  const auto& file = source(frame->file);
  if (!file && !file.current) return std::nullopt;
  return !file || *file == nullptr;
}

const Answer<std::vector<Frame>>& StopView::stack() {
  return stack_.get(fetcher_, Scope::thread, "", [this, focus = context_.focus] { return stack_of(session_, focus); });
}

const Answer<WarpLanes>& StopView::lanes() {
  const auto focus = *gpu_focus();
  const auto warp = fmt::format("{} {} {}", number(focus.slot.device), number(focus.slot.sm), number(focus.slot.warp));
  return lanes_.get(fetcher_, Scope::stop, warp, [this, focus] { return lanes_of_warp(session_, focus); });
}

const Answer<WarpMap>& StopView::warp_map() {
  return warp_map_.get(fetcher_, Scope::stop, "", [this] {
    if (std::exchange(functions_process_, process_number_) != process_number_) functions_.clear();
    const auto snapshot = session_.snapshot();
    const bool is_live = !std::holds_alternative<DumpTarget>(session_.target());
    return map_warps(*snapshot, session_.disassembler(), *session_.stop(), is_live, functions_);
  });
}

const Answer<std::shared_ptr<const SourceFile>>& StopView::source(const std::string& file) {
  return sources_[file].get(fetcher_, Scope::nothing, std::to_string(source_generation_),
                            [this, file] { return session_.sources().find(file); });
}

std::string StopView::why_no_stop() const {
  if (std::holds_alternative<NoTarget>(session_.target())) return "Nothing is open.";
  if (std::holds_alternative<DumpTarget>(session_.target())) return "";
  return std::visit(Overloaded{[](const Running&) { return "Running. Ctrl-C stops it."; },
                               [](const Exited&) { return "The program has ended. r runs it again."; },
                               [](const Lost&) { return "cuda-gdb has gone. r starts again."; },
                               [](const auto&) { return "Not started. r runs it."; }},
                    session_.state());
}

bool Changes::changed(std::uint64_t epoch, const std::string& name, const std::string& value) {
  if (epoch < epoch_) return false;
  if (epoch > epoch_) {
    epoch_ = epoch;
    before_ = std::exchange(now_, {});
  }
  now_[name] = value;
  const auto earlier = before_.find(name);
  return earlier != before_.end() && earlier->second != value;
}

std::string identity_of(const Focus& focus) {
  const auto* const gpu = std::get_if<GpuFocus>(&focus);
  if (gpu == nullptr) return describe(focus);
  return fmt::format("{} {}{}", number(gpu->kernel), to_string(gpu->block), to_string(gpu->thread));
}

}  // namespace warpsight::console
