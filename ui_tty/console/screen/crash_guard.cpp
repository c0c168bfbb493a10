#include "ui_tty/console/screen/crash_guard.hpp"

#include <unistd.h>

#include <array>
#include <csignal>

namespace warpsight::console {
namespace {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS,  SIGABRT, SIGFPE,  SIGILL,  SIGTRAP,
                                   SIGSYS,  SIGQUIT, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2};

// Plain data, since a signal handler reads it.
struct {
  termios modes;
  std::array<char, 512> farewell;
  std::size_t farewell_size;
  std::array<struct sigaction, fatal_signals.size()> earlier;
  stack_t earlier_stack;
  std::array<char, 1 << 16> stack;  // The handler needs its own, since the crash may be a stack overflow.
} rescue;

void restore_earlier_handlers() {
  for (std::size_t at = 0; at < fatal_signals.size(); ++at) sigaction(fatal_signals[at], &rescue.earlier[at], nullptr);
}

void on_fatal_signal(int signal) {
  [[maybe_unused]] const auto written = write(STDOUT_FILENO, rescue.farewell.data(), rescue.farewell_size);
  tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
  restore_earlier_handlers();
  raise(signal);
}

}  // namespace

CrashGuard::CrashGuard(const termios& original, std::string_view farewell) {
  rescue.modes = original;
  rescue.farewell_size = farewell.copy(rescue.farewell.data(), rescue.farewell.size());
  const stack_t stack{.ss_sp = rescue.stack.data(), .ss_size = rescue.stack.size()};
  sigaltstack(&stack, &rescue.earlier_stack);
  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  action.sa_flags = SA_ONSTACK;
  for (std::size_t at = 0; at < fatal_signals.size(); ++at) {
    sigaction(fatal_signals[at], nullptr, &rescue.earlier[at]);
    if (rescue.earlier[at].sa_handler != SIG_IGN) sigaction(fatal_signals[at], &action, nullptr);
  }
}

CrashGuard::~CrashGuard() {
  restore_earlier_handlers();
  sigaltstack(&rescue.earlier_stack, nullptr);
}

}  // namespace warpsight::console
