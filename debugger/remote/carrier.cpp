#include "debugger/remote/carrier.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::remote {
namespace {

using namespace std::chrono_literals;

// Longer than the far side waits for its programs.
constexpr Duration time_to_leave = 8s;

struct PipeEnds {
  Descriptor reader;
  Descriptor writer;
};

PipeEnds make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("Can't make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// In a process group of its own, out of the way of Ctrl-C.
pid_t spawn_apart(const std::vector<std::string>& command, const std::array<int, 3>& standard) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const auto& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  auto report = make_pipe();
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) fail_with_errno("Can't start " + command[0]);
  if (child == 0) {
    setpgid(0, 0);
    for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent) _exit(1);
    for (int target = 0; target < 3; ++target) dup2(standard.at(target), target);
    execvp(words[0], words.data());
    const int cause = errno;
    _exit(write(report.writer.get(), &cause, sizeof cause) < 0 ? 126 : 127);
  }
  report.writer = Descriptor();
  if (int cause = 0; read(report.reader.get(), &cause, sizeof cause) == sizeof cause) {
    waitpid(child, nullptr, 0);
    fail("Can't start {}: {}", command[0], std::strerror(cause));
  }
  return child;
}

void kill_group(pid_t& leader) {
  if (leader <= 0) return;
  kill(-leader, SIGKILL);
  // It may be out of our reach, as sudo is.
  if (kill(leader, SIGKILL) == 0) waitpid(leader, nullptr, 0);
  leader = -1;
}

}  // namespace

Carrier::Carrier(const std::vector<std::string>& command, Events events)
    : events_(std::move(events)), children_({SIGCHLD}, [this](int) { look_at_child(); }) {
  auto input = make_pipe();
  auto output = make_pipe();
  auto errors = make_pipe();
  id_ = spawn_apart(command, {input.reader.get(), output.writer.get(), errors.writer.get()});
  input_ = std::move(input.writer);
  fcntl(input_.get(), F_SETFL, O_NONBLOCK);
  output_.emplace(std::move(output.reader)).read([this](std::string_view bytes) { events_.output(bytes); });
  errors_.emplace(std::move(errors.reader)).read([this](std::string_view bytes) { events_.errors(bytes); });
}

Carrier::~Carrier() {
  events_ = {.output = [](std::string_view) {}, .errors = [](std::string_view) {}};
  stop(time_to_leave);
}

void Carrier::send(std::string line) {
  if (!input_) return;
  if (unsent_.empty()) flush_timer_.start(Duration::zero(), [this] { flush(); });
  unsent_.push_back(std::move(line) + '\n');
}

void Carrier::flush() {
  while (!unsent_.empty()) {
    auto& batch = unsent_.front();
    const ssize_t count = write(input_.get(), batch.data(), batch.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
      flush_timer_.start(2ms, [this] { flush(); });
      return;
    }
    batch.erase(0, count < 0 ? std::string::npos : static_cast<std::size_t>(count));
    if (batch.empty()) unsent_.pop_front();
  }
}

void Carrier::logged_in(const std::string& keepalive) {
  reclaim_terminal();
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  const auto loop = fmt::format("while sleep 2 >/dev/null; do echo {}; done", shell_quote(keepalive));
  keeper_ =
      spawn_apart({"/bin/sh", "-c", "PATH=$PATH:/bin:/usr/bin; " + loop}, {nothing.get(), input_.get(), nothing.get()});
}

void Carrier::look_at_child() {
  int status = 0;
  if (id_ <= 0 || waitpid(id_, &status, WNOHANG | WUNTRACED) != id_) return;
  if (WIFSTOPPED(status)) {
    const bool wants_terminal = WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU;
    if (wants_terminal && keeper_ < 0) lend_terminal();
    // Ctrl-Z at a password prompt would leave nobody reading the terminal.
    if (terminal_) kill(-id_, SIGCONT);
    return;
  }
  id_ = -1;
  reclaim_terminal();
  output_->drain();
  errors_->drain();
  events_.ended(WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)} : ExitStatus{.code = WEXITSTATUS(status)});
}

// If we are in the background ourselves, this stops us until `fg`, as ssh alone would stop.
void Carrier::lend_terminal() {
  if (terminal_) return;
  Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (terminal && tcdrain(terminal.get()) == 0 && tcgetattr(terminal.get(), &terminal_modes_) == 0 &&
      tcsetpgrp(terminal.get(), id_) == 0) {
    terminal_ = std::move(terminal);
  } else {
    kill(-id_, SIGKILL);
  }
}

void Carrier::reclaim_terminal() {
  if (!terminal_) return;
  const auto before = std::signal(SIGTTOU, SIG_IGN);
  tcsetpgrp(terminal_.get(), getpgrp());
  tcsetattr(terminal_.get(), TCSANOW, &terminal_modes_);
  std::signal(SIGTTOU, before);
  terminal_ = Descriptor();
}

// Destructors can't wait as tasks do.
bool Carrier::leaves_within(Duration limit) {
  const auto deadline = Clock::now() + limit;
  while (waitpid(id_, nullptr, WNOHANG) == 0) {
    if (Clock::now() >= deadline) return false;
    if (!events_.ended) output_->drain();
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

void Carrier::stop(Duration patience) {
  const bool was_logged_in = keeper_ > 0;
  kill_group(keeper_);
  if (input_) flush();
  flush_timer_.cancel();
  input_ = Descriptor();
  if (id_ > 0 && !leaves_within(was_logged_in ? patience : Duration::zero())) {
    // srun gives up its allocation on SIGTERM, and not on SIGKILL.
    kill(-id_, SIGTERM);
    kill(-id_, SIGCONT);
    if (!leaves_within(500ms)) kill_group(id_);
  }
  id_ = -1;
  reclaim_terminal();
}

}  // namespace warpsight::remote
