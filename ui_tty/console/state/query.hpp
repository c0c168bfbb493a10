#pragma once

// How a pane gets a fact without waiting: it asks while it draws, gets what is known so far, and is drawn again when
// the answer arrives. So only what is on the screen is ever fetched.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debugger/session/session.hpp"

namespace warpsight::console {

// An outdated value stays on the screen for this long, so that a step doesn't make the screen blink.
constexpr Duration outdated_grace = std::chrono::milliseconds(400);

// What an answer depends on.
enum class Scope {
  nothing,
  lasting,  // It depends only on its key, but can be fetched only at a stop.
  stop,
  thread,
  frame,
};

class Fetcher {
 public:
  // `on_change` means that something should be drawn again.
  Fetcher(Session& session, std::function<void()> on_change) : session_(session), on_change_(std::move(on_change)) {}

  void begin_frame(bool may_fetch);
  // Starts what this frame has asked for.
  void start_wanted();
  bool idle() const { return in_flight_ == 0; }
  // Whether, since the last call, a query has been waiting for long enough that the user should be told.
  bool take_overdue() { return std::exchange(overdue_, false); }
  void cancel() { tasks_.cancel(); }

 private:
  template <class T>
  friend class Query;

  // Empty if there is no stop to ask about.
  std::optional<std::string> stamp(Scope scope) const;
  void want(std::function<void()> work);
  void redraw_after(Duration delay);

  Session& session_;
  std::function<void()> on_change_;
  std::vector<std::function<void()>> wanted_;
  std::uint64_t frame_ = 0;
  int in_flight_ = 0;
  bool may_fetch_ = true;
  bool overdue_ = false;
  std::optional<Clock::time_point> redraw_due_;
  Timer redraw_timer_;
  Tasks tasks_;
};

template <class T>
struct Answer {
  std::optional<T> value;
  std::string error;
  std::uint64_t epoch = 0;
  bool current = false;  // If false, it answers an earlier question, or there is no answer yet.

  explicit operator bool() const { return value.has_value(); }
  const T& operator*() const { return *value; }
  const T* operator->() const { return &*value; }
};

// Holds one answer, and has at most one fetch in flight: scrolling fast skips the questions in between.
template <class T>
class Query {
 public:
  // `key` names the question. `fetch` runs in a task, so it must own what it captures.
  template <class Fetch>
  const Answer<T>& get(Fetcher& fetcher, Scope scope, const std::string& key, Fetch fetch) {
    auto& state = *state_;
    const auto stamp = fetcher.stamp(scope);
    const bool was_hidden = std::exchange(state.frame, fetcher.frame_) + 1 < fetcher.frame_;
    state.answer.current = stamp && state.question == *stamp + key;
    if (state.answer.current) {
      state.outdated_at.reset();
      return state.answer;
    }
    if (!state.outdated_at || was_hidden) state.outdated_at = Clock::now();
    const auto grace_left = *state.outdated_at + outdated_grace - Clock::now();
    fetcher.overdue_ = fetcher.overdue_ || grace_left < outdated_grace * 3 / 4;
    if (was_hidden || grace_left <= Duration::zero()) {
      state.answer = {};
      state.question.reset();
    } else if (state.question) {
      fetcher.redraw_after(grace_left);
    }
    if (!state.in_flight && (scope == Scope::nothing || (fetcher.may_fetch_ && fetcher.session_.stop() != nullptr))) {
      state.in_flight = true;
      fetcher.want([&fetcher, shared = state_, scope, stamp, key, fetch = std::move(fetch)] {
        Answer<T> answer{.epoch = fetcher.session_.epoch()};
        try {
          if (fetcher.stamp(scope) == stamp) answer.value = fetch();
        } catch (const std::exception& error) {
          answer.error = error.what();
        }
        shared->in_flight = false;
        const bool cut_short = scope == Scope::lasting && !answer && answer.epoch != fetcher.session_.epoch();
        if (cut_short || fetcher.stamp(scope) != stamp) return;
        shared->answer = std::move(answer);
        shared->question = *stamp + key;
        shared->outdated_at.reset();
      });
    }
    return state.answer;
  }

  // What get() last gave, for a key that acts on what is shown.
  const Answer<T>& last() const { return state_->answer; }

 private:
  struct State {
    Answer<T> answer;
    std::optional<std::string> question;
    std::optional<Clock::time_point> outdated_at;
    std::uint64_t frame = 0;
    bool in_flight = false;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace warpsight::console
