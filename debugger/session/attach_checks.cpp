#include "debugger/session/attach_checks.hpp"

#include <algorithm>
#include <cctype>
#include <chrono>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/machine/ptrace.hpp"

namespace warpsight {
namespace {

[[noreturn]] void refuse(int pid, const Obstacle& obstacle) {
  fail("Can't attach to process {}. {}\n{}", pid, obstacle.rule, obstacle.cure);
}

ProcessStatus attachable_status(Machine& machine, int pid) {
  const auto status = process_status(machine, pid);
  if (!status) {
    fail(
        "There is no process {} on {}. 'warpsight attach' lists those that use a GPU; a container has numbers of its "
        "own.",
        pid, machine.name());
  }
  if (status->process != pid)
    refuse(pid, {fmt::format("It is a thread of process {}.", status->process), "Attach to that."});
  if (status->state == 'Z')
    refuse(pid, {"It has ended, and waits for its parent to notice.", "There is nothing left to debug."});
  if (status->tracer != 0) refuse(pid, cause_of_refusal(ptrace_rules(machine), *status));
  return *status;
}

}  // namespace

void check_attachable(Machine& machine, int pid) { attachable_status(machine, pid); }

// What cuda-gdb said at start-up answers no command, so it is asked again, alone.
void explain_failed_attach(Machine& machine, int pid) {
  const auto retry =
      machine.run({{machine.require_tool("cuda-gdb"), "-nx", "-q", "--batch", "-p", std::to_string(pid)}}, {},
                  std::chrono::minutes(1));
  const auto status = attachable_status(machine, pid);
  if (contains(retry.errors, "ptrace: ")) refuse(pid, cause_of_refusal(ptrace_rules(machine), status));
  fail("cuda-gdb can't attach to process {}. {}\n'warpsight doctor' checks the set-up.", pid, trim(retry.errors));
}

void check_server_address(std::string_view address) {
  const auto colon = address.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : parse_unsigned(address.substr(colon + 1));
  const auto fits = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("._-:[]%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!port || *port == 0 || *port > 65535 || !std::ranges::all_of(address, fits)) {
    fail("A cuda-gdbserver's address is HOST:PORT, not '{}'.", printable(address));
  }
}

}  // namespace warpsight
