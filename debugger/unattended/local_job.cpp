// The command inherits our descriptors and our process group, so a terminal, Ctrl-C and Ctrl-Z work as they do without
// us. Between it and us stands a keeper: orphans become its children, and it kills them all once we hang up or die.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <map>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "debugger/unattended/job.hpp"
#include "debugger/unattended/process_table.hpp"

namespace warpsight {
namespace {

struct KeeperMessage {
  enum class Kind { started, not_started, ended };
  Kind kind;
  int value;  // The process, errno, or the status from wait.
};

void tell(int socket, KeeperMessage message) { send(socket, &message, sizeof message, MSG_NOSIGNAL); }

[[noreturn]] void become_command(const Invocation& invocation, int socket, pid_t watcher, const sigset_t& mask) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Where only ancestors may trace a process, this admits the cuda-gdb that we start beside it.
  prctl(PR_SET_PTRACER, watcher);
  // Our handlers end with exec, and what our own caller ignored stays ignored. These two we ignore for ourselves.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  for (const auto& [name, value] : invocation.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(invocation.arguments.size() + 1);
  for (const auto& argument : invocation.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  tell(socket, {KeeperMessage::Kind::started, getpid()});
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execvp(arguments[0], arguments.data());
  tell(socket, {KeeperMessage::Kind::not_started, errno});
  _exit(127);
}

std::vector<int> kept_by(pid_t keeper) {
  auto family = family_of(local_processes(), {keeper});
  std::erase(family, keeper);
  return family;
}

[[noreturn]] void become_keeper(const Invocation& invocation, int socket, const sigset_t& mask) {
  const pid_t watcher = getppid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t command = fork();
  if (command == 0) become_command(invocation, socket, watcher, mask);
  if (command < 0) tell(socket, {KeeperMessage::Kind::not_started, errno});
  // Out of reach of a SIGKILL to the whole group.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "warpsight-keep");

  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  std::array<pollfd, 2> watched{{{socket, POLLIN}, {signalfd(-1, &child_ended, SFD_NONBLOCK), POLLIN}}};
  while (watched[0].revents == 0) {
    poll(watched.data(), watched.size(), -1);
    for (signalfd_siginfo info; read(watched[1].fd, &info, sizeof info) > 0;) continue;
    int status = 0;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == command) tell(socket, {KeeperMessage::Kind::ended, status});
    }
  }
  for (int status = 0;;) {
    for (const int member : kept_by(getpid())) kill(member, SIGKILL);
    const pid_t child = waitpid(-1, &status, 0);
    if (child == command) tell(socket, {KeeperMessage::Kind::ended, status});
    if (child < 0 && errno == ECHILD) _exit(0);
  }
}

std::atomic<pid_t> signalled_command;
std::atomic<int> interrupts_seen;

void pass_signal_on(int number, siginfo_t* info, void* /*context*/) {
  const int saved = errno;
  if (number == SIGINT) ++interrupts_seen;
  // A key reaches the whole group by itself. A hang-up reaches only the leader of the session, which we may be.
  const bool has_it = info->si_code == SI_KERNEL && (number != SIGHUP || getsid(0) != getpid());
  if (const pid_t command = signalled_command; command > 0 && !has_it) kill(command, number);
  errno = saved;
}

class LocalJob : public Job {
 public:
  explicit LocalJob(const Invocation& invocation) : program_(invocation.arguments.at(0)) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_with_errno("Can't make a socket");
    socket_ = Descriptor(ends[0]);
    // No signal is lost, or taken by the wrong process, until all three processes are ready.
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    keeper_ = fork();
    if (keeper_ == 0) {
      close(ends[0]);
      become_keeper(invocation, ends[1], mask);
    }
    close(ends[1]);
    take_message();
    catch_signals();
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    if (keeper_ > 0 && !keeper_gone_.is_set()) watch_.emplace(socket_.get(), [this] { take_message(); });
  }

  ~LocalJob() override { restore_signals(); }

  Future<ExitStatus> exited() const override { return exited_; }
  std::vector<int> processes() override { return keeper_gone_.is_set() ? std::vector<int>() : kept_by(keeper_); }
  int interrupts() const override { return interrupts_seen; }

  void signal(const std::vector<int>& processes, int number) override {
    for (const int process : processes) kill(process, number);
  }

  void stop_passing_input() override { restore_signals(); }

 private:
  void restore_signals() {
    signalled_command = 0;
    for (const auto& [number, action] : std::exchange(former_actions_, {})) sigaction(number, &action, nullptr);
  }

  void kill_all() override {
    shutdown(socket_.get(), SHUT_WR);
    // A process that is stuck in the driver can't be killed at once. The keeper goes on waiting for it.
    if (!keeper_gone_.wait_for(std::chrono::seconds(20))) exited_.set({.signal = SIGKILL});
  }

  void catch_signals() {
    struct sigaction action{};
    action.sa_sigaction = pass_signal_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU}) {
      sigaction(number, &action, &former_actions_[number]);
    }
  }

  void take_message() {
    KeeperMessage message{};
    if (recv(socket_.get(), &message, sizeof message, 0) != sizeof message) {
      watch_.reset();
      if (keeper_ > 0) waitpid(keeper_, nullptr, 0);
      give_up(fmt::format("The process that kept watch over {} is gone.", program_));
      keeper_gone_.set();
    } else if (message.kind == KeeperMessage::Kind::started) {
      signalled_command = message.value;
    } else if (message.kind == KeeperMessage::Kind::not_started) {
      give_up(fmt::format("Can't start {}: {}", program_, std::strerror(message.value)));
    } else {
      signalled_command = 0;
      exited_.set(WIFSIGNALED(message.value) ? ExitStatus{.signal = WTERMSIG(message.value)}
                                             : ExitStatus{.code = WEXITSTATUS(message.value)});
    }
  }

  void give_up(const std::string& why) {
    signalled_command = 0;
    exited_.set_failure(std::make_exception_ptr(Error(why)));
  }

  std::string program_;
  Descriptor socket_;
  pid_t keeper_ = -1;
  std::map<int, struct sigaction> former_actions_;
  Future<ExitStatus> exited_;
  Latch keeper_gone_;
  std::optional<ReadWatch> watch_;
};

}  // namespace

std::unique_ptr<Job> start_local_job(const Invocation& invocation) { return std::make_unique<LocalJob>(invocation); }

}  // namespace warpsight
