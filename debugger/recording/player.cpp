#include "debugger/recording/player.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/recording/commands.hpp"

namespace warpsight::recording {
namespace {

using Kind = Happening::Kind;

constexpr std::string_view record_again = "Record it again with --update-recordings.";

bool is_resume(const Happening& happening) {
  return happening.kind == Kind::record && happening.text.starts_with("*running");
}

}  // namespace

class Player::PlayedBackend : public RecordedBackend {
 public:
  explicit PlayedBackend(Player& player) : RecordedBackend(player.answers_), player_(player) {}
  ~PlayedBackend() override { player_.turn_.cancel(); }

  Future<mi::Reply> run_script(const Context& context, const std::string& lines, Effect effect) override {
    return player_.act(context, lines, effect);
  }
  void interrupt() override { player_.interrupt(); }

 private:
  Player& player_;
};

SessionOptions Player::session_options() {
  return replay_options(recording_, answers_,
                        [this](const std::vector<std::string>& /*flags*/, Backend::Events events) {
                          start_backend(std::move(events));
                          return std::make_unique<PlayedBackend>(*this);
                        });
}

void Player::serve(Session& session, std::function<void()> interrupt) {
  use_recorded_listings(session, recording_);
  interrupt_ = std::move(interrupt);
}

void Player::begin_command(const std::string& command) {
  const auto& timeline = recording_.timeline;
  command_ = command;
  window_start_ = window_end_;
  const auto next =
      std::find_if(timeline.begin() + static_cast<std::ptrdiff_t>(window_start_), timeline.end(), is_steering);
  if (next != timeline.end() && is_same_command(std::string(next->text), command)) {
    window_end_ = next - timeline.begin() + 1;
  } else if (always_steers(command)) {
    difference_ = explain_difference();
  }
}

std::optional<std::string> Player::end_command() {
  if (!difference_ && !running_ && resumes_before(window_end_)) {
    difference_ = fmt::format("The recorded run went on from this stop. {}", record_again);
  }
  if (!difference_ && !running_) skip_to(window_end_);
  return std::exchange(difference_, std::nullopt);
}

bool Player::has_action(std::string_view lines) const {
  return std::ranges::any_of(recording_.timeline, [&](const auto& event) {
    return event.kind == Kind::action && (event.text == lines || console_line(event.text) == lines);
  });
}

std::string Player::explain_difference() const {
  if (window_end_ > window_start_)
    return fmt::format("This warpsight does it in a way that the recording doesn't hold. {}", record_again);
  const auto rest = std::span(recording_.timeline).subspan(window_start_);
  const auto next = std::ranges::find_if(rest, is_steering);
  if (next != rest.end()) return fmt::format("The recording has '{}' here. {}", next->text, record_again);
  return fmt::format("The recording {} before this. {}", recording_.complete ? "ends" : "was cut short", record_again);
}

bool Player::resumes_before(std::size_t end) const {
  return next_ < end && std::ranges::any_of(std::span(recording_.timeline).subspan(next_, end - next_), is_resume);
}

void Player::start_backend(Backend::Events events) {
  events_ = std::move(events);
  const auto rest = std::span(recording_.timeline).subspan(next_);
  const auto start = std::ranges::find(rest, Kind::start, &Happening::kind);
  const auto position = next_ + (start - rest.begin());
  if (start == rest.end() || resumes_before(position)) return;
  next_ = position + 1;
  running_ = false;
  answers_.move_to(start->moment);
  play_soon();
}

// The same words if they are there, else the same operation. A step must be in the same thread.
std::optional<std::size_t> Player::match(const Context& context, const std::string& action, Effect effect) const {
  const auto operation = operation_of(action);
  const auto key = context_key(context);
  for (const bool exactly : {true, false}) {
    for (auto at = window_start_; at < window_end_; ++at) {
      const auto& happening = recording_.timeline[at];
      if (at >= next_ && is_resume(happening) && !running_) break;
      if (happening.kind != Kind::action || used_[at] || !happening.reply) continue;
      const bool same_thread =
          !can_change_values(effect) || key == "any" || happening.context == "any" || happening.context == key;
      if (same_thread && (exactly ? happening.text == action
                                  : effect != Effect::settings && operation_of(happening.text) == operation))
        return at;
    }
  }
  return std::nullopt;
}

Future<mi::Reply> Player::act(const Context& context, const std::string& action, Effect effect) {
  const Future<mi::Reply> future;
  const auto position = match(context, action, effect);
  if (!position) {
    if (effect != Effect::settings && !difference_) difference_ = explain_difference();
    future.set(difference_ ? mi::Reply::failure(not_recorded_message) : mi::Reply{mi::Record::parse("^done")});
    return future;
  }
  used_[*position] = true;
  answers_.prefer_after(*position + 1);
  auto reply = recording_.timeline[*position].reply->parse();
  if (reply.result.kind() == "running") {
    future.set(std::move(reply));
  } else {
    replies_.emplace_back(future, std::move(reply));
  }
  skip_to(*position + 1);
  play_soon();
  return future;
}

void Player::interrupt() {
  interrupt_is_owed_ = true;
  play_soon();
}

void Player::skip_to(std::size_t position) {
  while (next_ < position) deliver(recording_.timeline[next_++]);
}

// On a later turn of the loop, as cuda-gdb's own words would come.
void Player::play_soon() {
  turn_.start({}, [this] { play(); });
}

void Player::play() {
  const auto& timeline = recording_.timeline;
  while (next_ < timeline.size()) {
    const auto& happening = timeline[next_];
    const bool is_ours =
        happening.kind == Kind::action || happening.kind == Kind::start || happening.kind == Kind::command;
    if (is_ours && !running_) break;
    if (happening.kind == Kind::interrupt && running_ && !std::exchange(interrupt_is_owed_, false)) {
      if (happening.by_user) interrupt_();
      break;
    }
    ++next_;
    deliver(happening);
    // The session looks at each stop before anything else happens.
    if (happening.text.starts_with("*stopped") && happening.kind == Kind::record) return play_soon();
  }
  for (auto& [future, reply] : std::exchange(replies_, {})) future.set(std::move(reply));
  if (next_ == timeline.size() && running_) deliver({Kind::lost, answers_.moment(), "The recording ends here."});
}

void Player::deliver(const Happening& happening) {
  answers_.move_to(happening.moment);
  if (!events_.record) return;
  if (happening.kind == Kind::output) events_.program_output(happening.text);
  if (happening.kind == Kind::lost) {
    running_ = false;
    events_.lost(std::string(happening.text));
  }
  if (happening.kind != Kind::record) return;
  const auto record = mi::Record::parse(happening.text);
  if (record.kind() == "running" || record.kind() == "stopped" || record.kind() == "error") {
    running_ = record.kind() == "running";
    interrupt_is_owed_ = interrupt_is_owed_ && running_;
  }
  events_.record(record);
}

}  // namespace warpsight::recording
