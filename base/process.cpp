#include "base/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"

namespace warpsight {
namespace {

struct Pipe {
  Descriptor reader;
  Descriptor writer;

  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("Can't make a pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
};

[[noreturn]] void become(const Invocation& invocation, const std::array<int, 3>& standard, int report, pid_t parent) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(1);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (int target = 0; target < 3; ++target) dup2(standard.at(target), target);
  for (const auto& [name, value] : invocation.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(invocation.arguments.size() + 1);
  for (const auto& argument : invocation.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  if (invocation.folder.empty() || chdir(invocation.folder.c_str()) == 0) execvp(arguments[0], arguments.data());
  const int cause = errno;
  _exit(::write(report, &cause, sizeof cause) < 0 ? 126 : 127);
}

class ChildProcess : public Process {
 public:
  ChildProcess(const Invocation& invocation, Handlers handlers) {
    if (invocation.arguments.empty()) fail("No program to start.");
    Pipe input;
    Pipe output;
    Pipe errors;
    Pipe report;
    const pid_t parent = getpid();
    id_ = fork();
    if (id_ < 0) fail_with_errno("Can't start " + invocation.arguments[0]);
    if (id_ == 0) {
      become(invocation, {input.reader.get(), output.writer.get(), errors.writer.get()}, report.writer.get(), parent);
    }
    report.writer = Descriptor();
    if (int cause = 0; ::read(report.reader.get(), &cause, sizeof cause) == sizeof cause) {
      waitpid(id_, nullptr, 0);
      fail("Can't start {}: {}", invocation.arguments[0], std::strerror(cause));
    }
    for (auto* handler : {&handlers.output, &handlers.errors}) {
      if (!*handler) *handler = [](std::string_view) {};
    }
    input_.emplace(std::move(input.writer));
    output_.emplace(std::move(output.reader)).read(std::move(handlers.output));
    errors_.emplace(std::move(errors.reader)).read(std::move(handlers.errors));
  }

  ~ChildProcess() override {
    if (exited_.ready()) return;
    kill(-id_, SIGKILL);
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
    exited_.set({.signal = SIGKILL});
  }

  void write(std::string_view bytes) override { input_->write(bytes); }
  void close_input() override { input_->close(); }
  void signal(int number) override {
    if (!exited_.ready()) kill(id_, number);
  }
  Future<ExitStatus> exited() const override { return exited_; }
  std::optional<int> id() const override { return id_; }

 private:
  // The pipes' ends say nothing: a grandchild may hold them open.
  void reap() {
    int status = 0;
    if (exited_.ready() || waitpid(id_, &status, WNOHANG) != id_) return;
    output_->drain();
    errors_->drain();
    exited_.set(WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)} : ExitStatus{.code = WEXITSTATUS(status)});
  }

  SignalWatch children_{{SIGCHLD}, [this](int) { reap(); }};
  pid_t id_ = -1;
  std::optional<Stream> input_;
  std::optional<Stream> output_;
  std::optional<Stream> errors_;
  Future<ExitStatus> exited_;
};

}  // namespace

std::string environment_variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

std::string signal_name(int number) {
  static constexpr std::array<std::pair<int, std::string_view>, 16> names{{{SIGHUP, "SIGHUP"},
                                                                           {SIGINT, "SIGINT"},
                                                                           {SIGQUIT, "SIGQUIT"},
                                                                           {SIGILL, "SIGILL"},
                                                                           {SIGTRAP, "SIGTRAP"},
                                                                           {SIGABRT, "SIGABRT"},
                                                                           {SIGBUS, "SIGBUS"},
                                                                           {SIGFPE, "SIGFPE"},
                                                                           {SIGKILL, "SIGKILL"},
                                                                           {SIGUSR1, "SIGUSR1"},
                                                                           {SIGSEGV, "SIGSEGV"},
                                                                           {SIGUSR2, "SIGUSR2"},
                                                                           {SIGPIPE, "SIGPIPE"},
                                                                           {SIGALRM, "SIGALRM"},
                                                                           {SIGTERM, "SIGTERM"},
                                                                           {SIGXFSZ, "SIGXFSZ"}}};
  for (const auto& [known, name] : names) {
    if (known == number) return std::string(name);
  }
  return fmt::format("signal {}", number);
}

std::string ExitStatus::describe() const {
  return signal != 0 ? "was killed by " + signal_name(signal) : fmt::format("exited with status {}", code);
}

std::unique_ptr<Process> start_process(const Invocation& invocation, Process::Handlers handlers) {
  return std::make_unique<ChildProcess>(invocation, std::move(handlers));
}

ProcessResult run_process(const Invocation& invocation, std::string_view input, std::optional<Duration> limit,
                          const ProcessStarter& start) {
  ProcessResult result;
  const auto process = start(invocation, {.output = [&](std::string_view bytes) { result.output += bytes; },
                                          .errors = [&](std::string_view bytes) { result.errors += bytes; }});
  process->write(input);
  process->close_input();
  if (limit && !process->exited().wait_for(*limit)) {
    fail("{} did not finish within {:g} s.", invocation.arguments[0], std::chrono::duration<double>(*limit).count());
  }
  result.status = process->exited().get();
  return result;
}

}  // namespace warpsight
