#include "debugger/remote/link.hpp"

#include <csignal>
#include <random>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::remote {
namespace {

constexpr std::string_view agent_source =
#include "debugger/remote/agent.sh.inc"
    ;

constexpr std::size_t max_last_words = 2000;
constexpr auto time_before_progress = std::chrono::seconds(3);

// No file or program on the far side will hold it by chance.
std::string random_mark() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}", source(), source(), source());
}

// Leaves the link by itself, since its asker may be cancelled.
class Answer : public Link::Listener {
 public:
  Future<std::optional<std::string>> result;

  Answer(Link& link, std::string job) : link_(link), job_(std::move(job)) {}

  void on_bytes(Link::Side /*side*/, std::string_view bytes) override { text_ += bytes; }
  void on_event(Link::Side /*side*/, std::string_view /*name*/, std::string_view status) override {
    result.set(status == "0" ? std::optional(std::move(text_)) : std::nullopt);
    link_.forget(job_);
  }
  void on_lost(const std::exception_ptr& reason) override { result.set_failure(reason); }

 private:
  Link& link_;
  std::string job_;
  std::string text_;
};

}  // namespace

Link::Link(Route route, const std::function<void(std::string_view)>& on_progress)
    : route_(std::move(route)),
      mark_(random_mark()),
      scanner_(
          "\037" + mark_, [this](std::string_view bytes) { on_bytes(bytes); },
          [this](std::string_view words) { on_mark(words); }),
      carrier_(route_.command, {.output = [this](std::string_view bytes) { receive(bytes); },
                                .errors = [this](std::string_view bytes) { on_carrier_errors(bytes); },
                                .ended = [this](ExitStatus status) { on_carrier_end(status); }}) {
  // A terminal would echo what we send, and alter what comes back.
  send(fmt::format(R"(if [ -t 0 ] || [ -t 1 ]; then printf '\037%s%s\n' {} terminal; exit 1; fi)", mark_));
  send(fmt::format(R"(set +aeu; ws_mark={}; ws_source={}; eval "$ws_source"; ws_serve)", mark_,
                   shell_quote(agent_source)));
  if (!login_.wait_for(time_before_progress) && on_progress && !carrier_.has_terminal()) {
    on_progress(fmt::format("Waiting for {}...\n{}", name(), std::exchange(last_words_, {})));
    show_errors_ = on_progress;
  }
  login_.get();
  if (loss_) std::rethrow_exception(loss_);
  show_errors_ = nullptr;
  last_words_.clear();
  carrier_.logged_in("ws_alive");
  count_silence();
}

void Link::listen(const std::string& job, std::shared_ptr<Listener> listener) {
  if (loss_) std::rethrow_exception(loss_);
  listeners_[job] = std::move(listener);
}

void Link::put(const std::string& name, std::string_view bytes) {
  if (bytes.empty()) send(fmt::format("ws_put {} ''", name));
  for (const auto& format : printf_formats(bytes, max_format_length)) send(fmt::format("ws_put {} '{}'", name, format));
}

std::optional<std::string> Link::ask(const std::string& command) {
  const auto job = new_name();
  const auto answer = std::make_shared<Answer>(*this, job);
  listen(job, answer);
  put(job + ".run", command);
  send(fmt::format("ws_ask {} ws_stored", job));
  return std::move(answer->result).get();
}

void Link::receive(std::string_view bytes) {
  // A listener may let go of the machine.
  const auto alive = weak_from_this().lock();
  silent_seconds_ = 0;
  if (!loss_) scanner_.scan(bytes);
}

std::shared_ptr<Link::Listener> Link::addressee() const {
  const auto found = listeners_.find(job_);
  return found == listeners_.end() ? nullptr : found->second;
}

// Bytes that are nobody's come from banners and start-up files.
void Link::on_bytes(std::string_view bytes) {
  if (const auto listener = addressee()) {
    listener->on_bytes(side_, bytes);
  } else if (!login_.ready() && !show_errors_) {
    on_carrier_errors(bytes);
  }
}

void Link::on_mark(std::string_view words) {
  if (words.starts_with('@')) {
    job_ = words.substr(1, words.find('.') - 1);
    side_ = words.ends_with(".e") ? Side::errors : Side::output;
    return;
  }
  const auto event = take_word(words);
  if (event.starts_with("terminal")) {
    lose("It opens a terminal, where plain pipes are needed. Leave out -t or --pty.");
  } else if (event == "refused") {
    lose(std::string(words));
  } else if (event == "ready" && login_.ready()) {
    lose("It started more than one shell. Ask for one task, as with srun -n1.");
  } else if (event == "ready") {
    folder_ = words;
    login_.set();
  } else if (const auto listener = addressee()) {
    listener->on_event(side_, event, words);
  }
}

void Link::on_carrier_errors(std::string_view bytes) {
  if (show_errors_) {
    show_errors_(bytes);
    return;
  }
  last_words_ += bytes;
  if (last_words_.size() > max_last_words) last_words_.erase(0, last_words_.size() - max_last_words);
}

void Link::on_carrier_end(ExitStatus status) {
  std::erase(last_words_, '\r');
  const auto said = trim(last_words_);
  auto why = fmt::format("{} {}{}{}", route_.command[0], status.describe(), said.empty() ? "." : ": ", printable(said));
  if (!login_.ready() && status.success()) {
    why += "\nThe prefix must run the command that follows it, and pass on its input: docker and kubectl need -i.";
  }
  lose(why);
}

// Ticks are counted, not time, so that our own suspension is not taken for the link's silence.
void Link::count_silence() {
  if (++silent_seconds_ > silent_seconds_allowed) {
    lose(fmt::format("Nothing has come from it for {} s.", silent_seconds_allowed));
    return;
  }
  silence_timer_.start(std::chrono::seconds(1), [this] { count_silence(); });
}

void Link::lose(const std::string& why) {
  if (loss_) return;
  const auto alive = weak_from_this().lock();
  loss_ = std::make_exception_ptr(
      Error(fmt::format("{} {}. {}", login_.ready() ? "Lost the link to" : "Can't reach", name(), why)));
  silence_timer_.cancel();
  carrier_.abandon();
  login_.set_failure(loss_);
  for (const auto& [job, listener] : std::exchange(listeners_, {})) listener->on_lost(loss_);
}

}  // namespace warpsight::remote
