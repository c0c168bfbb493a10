#include "debugger/remote/remote_process.hpp"

#include <csignal>
#include <deque>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::remote {
namespace {

// Input that the program hasn't taken yet lies in two pipes on the far side. More would block the serving shell.
constexpr std::size_t input_window = 64 << 10;
constexpr std::size_t input_per_receipt = input_window / 4;
// A program may flush or close its terminal, and the fence with it.
constexpr auto time_for_fence = std::chrono::milliseconds(500);

std::string launch_script(const Invocation& invocation) {
  if (invocation.arguments.empty()) fail("No program to start.");
  std::string script;
  if (!invocation.folder.empty()) script += fmt::format("ws_enter {}\n", shell_quote(invocation.folder));
  for (const auto& [name, value] : invocation.environment) {
    script += fmt::format("export {}\n", shell_quote(fmt::format("{}={}", name, value)));
  }
  return script + fmt::format("ws_exec {}\n", shell_join(invocation.arguments));
}

std::string signal_word(int number) {
  if (number == SIGSTOP) return "STOP";
  if (number == SIGCONT) return "CONT";
  const auto name = signal_name(number);
  return name.starts_with("SIG") ? name.substr(3) : std::to_string(number);
}

}  // namespace

// Outlives its RemoteProcess when that goes before the program can be killed.
class RemoteProcess::Job : public Link::Listener, public std::enable_shared_from_this<Job> {
 public:
  const std::string name;
  Future<ExitStatus> exited;
  Future<std::optional<int>> id;

  Job(Link& link, std::string program, Handlers handlers)
      : name(link.new_name()), link_(link), program_(std::move(program)), handlers_(std::move(handlers)) {}

  void write(std::string_view bytes) {
    if (input_closed_ || exited.ready()) return;
    unsent_ += bytes;
    input_timer_.start(Duration::zero(), [this] { send_input(); });
  }

  void close_input() {
    if (std::exchange(input_closed_, true)) return;
    close_due_ = true;
    send_input();
  }

  // A call of ws_signal or ws_kill, which must wait until the program has a number.
  void signal(const std::string& call) {
    if (exited.ready()) return;
    if (id.ready()) {
      send_input();
      link_.send(call);
    } else {
      early_signals_.push_back(call);
    }
  }

  void abandon() {
    abandoned_ = true;
    signal("ws_kill " + name);
    exited.set({.signal = SIGKILL});
    if (id.ready()) link_.forget(name);
  }

  void pass_fence() {
    ++fences_passed_;
    deliver();
  }

  void on_bytes(Link::Side side, std::string_view bytes) override {
    if (exited.ready()) return;
    if (side == Link::Side::errors) {
      if (handlers_.errors) handlers_.errors(bytes);
      return;
    }
    held_.push_back({fences_due_, std::string(bytes)});
    deliver();
  }

  void on_event(Link::Side /*side*/, std::string_view event, std::string_view value) override {
    const int number = static_cast<int>(parse_signed(value).value_or(0));
    if (event == "pid") {
      started(number);
    } else if (event == "taken") {
      if (receipts_due_.empty()) return;
      in_flight_ -= receipts_due_.front();
      receipts_due_.pop_front();
      send_input();
    } else if (event == "fence") {
      ++fences_due_;
    } else if (event == "cannot") {
      on_lost(std::make_exception_ptr(Error(fmt::format("Can't start {} on {}: {}", program_, link_.name(), value))));
      link_.forget(name);
    } else {
      // It ends each of the two streams.
      ++streams_ended_;
      status_ = event == "signal" ? ExitStatus{.signal = number} : ExitStatus{.code = number};
      deliver();
    }
  }

  void on_lost(const std::exception_ptr& reason) override {
    id.set(std::nullopt);
    exited.set_failure(reason);
  }

 private:
  struct Piece {
    std::uint64_t fence = 0;
    std::string bytes;
  };

  void started(int number) {
    id.set(number);
    for (const auto& call : std::exchange(early_signals_, {})) link_.send(call);
    if (abandoned_) link_.forget(name);
  }

  void send_line(std::string_view line) { link_.send(fmt::format("ws_input {} '{}'", name, line)); }

  void send_input() {
    if (exited.ready()) return;
    // A quarter of a line's limit fits it however many bytes need escapes.
    constexpr std::size_t piece = Link::max_format_length / 4;
    std::string_view rest = unsent_;
    for (; !rest.empty() && in_flight_ < input_window; rest.remove_prefix(std::min(piece, rest.size()))) {
      for (const auto& format : printf_formats(rest.substr(0, piece), Link::max_format_length)) {
        send_line("d" + format);
        in_flight_ += format.size() + 2;
        since_receipt_ += format.size() + 2;
      }
      if (since_receipt_ >= input_per_receipt) {
        send_line("a");
        receipts_due_.push_back(std::exchange(since_receipt_, 0));
      }
    }
    unsent_.erase(0, unsent_.size() - rest.size());
    if (unsent_.empty() && std::exchange(close_due_, false)) send_line("e");
  }

  void deliver() {
    const auto alive = shared_from_this();
    while (!held_.empty() && held_.front().fence <= fences_passed_ && !exited.ready()) {
      const auto bytes = std::move(held_.front().bytes);
      held_.pop_front();
      if (handlers_.output) handlers_.output(bytes);
    }
    if (exited.ready()) return;
    if (held_.empty()) {
      fence_timer_.cancel();
      if (streams_ended_ < 2) return;
      id.set(std::nullopt);
      exited.set(status_);
      link_.forget(name);
    } else {
      fence_timer_.start(time_for_fence, [this] {
        fences_passed_ = fences_due_;
        deliver();
      });
    }
  }

  Link& link_;
  std::string program_;
  Handlers handlers_;
  std::vector<std::string> early_signals_;
  bool abandoned_ = false;

  std::string unsent_;
  Timer input_timer_;
  std::size_t in_flight_ = 0;
  std::size_t since_receipt_ = 0;
  std::deque<std::size_t> receipts_due_;
  bool input_closed_ = false;
  bool close_due_ = false;

  std::deque<Piece> held_;
  std::uint64_t fences_due_ = 0;
  std::uint64_t fences_passed_ = 0;
  Timer fence_timer_;
  int streams_ended_ = 0;
  ExitStatus status_;
};

RemoteProcess::RemoteProcess(std::shared_ptr<Link> link, const Invocation& invocation, Handlers handlers)
    : link_(std::move(link)) {
  const auto script = launch_script(invocation);
  job_ = std::make_shared<Job>(*link_, invocation.arguments[0], std::move(handlers));
  link_->listen(job_->name, job_);
  link_->put(job_->name + ".run", script);
  link_->send("ws_start " + job_->name);
}

RemoteProcess::~RemoteProcess() { job_->abandon(); }

void RemoteProcess::write(std::string_view bytes) { job_->write(bytes); }
void RemoteProcess::close_input() { job_->close_input(); }
void RemoteProcess::signal(int number) {
  job_->signal(fmt::format("ws_signal {} {}", job_->name, signal_word(number)));
}
Future<ExitStatus> RemoteProcess::exited() const { return job_->exited; }
std::optional<int> RemoteProcess::id() const { return job_->id.get(); }

std::function<void(std::string_view)> RemoteProcess::fence_with(const std::string& terminal) {
  link_->send(fmt::format(R"(ln -s {} "$ws_dir/{}.o.terminal")", shell_quote(terminal), job_->name));
  return [weak = std::weak_ptr(job_)](std::string_view channel) {
    if (const auto job = weak.lock(); job && channel == job->name + ".o") job->pass_fence();
  };
}

}  // namespace warpsight::remote
