#include "ui_tty/console/state/query.hpp"

#include <fmt/format.h>

namespace warpsight::console {

void Fetcher::begin_frame(bool may_fetch) {
  ++frame_;
  may_fetch_ = may_fetch;
}

std::optional<std::string> Fetcher::stamp(Scope scope) const {
  if (scope == Scope::nothing || scope == Scope::lasting) return "";
  if (session_.stop() == nullptr) return std::nullopt;
  return fmt::format("{}/{}/{}/", session_.epoch(), scope == Scope::stop ? "" : describe(session_.focus()),
                     scope == Scope::frame ? session_.context().frame : 0);
}

void Fetcher::want(std::function<void()> work) {
  ++in_flight_;
  wanted_.push_back(std::move(work));
}

void Fetcher::start_wanted() {
  for (auto& work : std::exchange(wanted_, {})) {
    tasks_.spawn([this, work = std::move(work)] {
      work();
      --in_flight_;
      on_change_();
    });
  }
}

void Fetcher::redraw_after(Duration delay) {
  const auto due = Clock::now() + delay;
  if (redraw_due_ && *redraw_due_ <= due) return;
  redraw_due_ = due;
  redraw_timer_.start(delay, [this] {
    redraw_due_.reset();
    on_change_();
  });
}

}  // namespace warpsight::console
