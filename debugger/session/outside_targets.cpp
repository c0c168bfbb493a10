// Targets that somebody else started: a running process, and a program under cuda-gdbserver.

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/machine/ptrace.hpp"
#include "debugger/session/core.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

constexpr auto time_for_greeting = 10s;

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

// What cuda-gdb said at start-up answers no command, so it is asked again, alone.
[[noreturn]] void explain_failed_attach(Machine& machine, int pid) {
  const auto retry =
      machine.run({{machine.require_tool("cuda-gdb"), "-nx", "-q", "--batch", "-p", std::to_string(pid)}}, {}, 60s);
  const auto status = attachable_status(machine, pid);
  if (contains(retry.errors, "ptrace: ")) refuse(pid, cause_of_refusal(ptrace_rules(machine), status));
  fail("cuda-gdb can't attach to process {}. {}\n'warpsight doctor' checks the set-up.", pid, trim(retry.errors));
}

// To gdb, other forms name a serial device or a command to run.
void check_address(std::string_view address) {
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

}  // namespace

void Session::attach(int pid) {
  auto& core = *core_;
  core.require_not_running();
  const auto* present = std::get_if<AttachedTarget>(&target());
  if (present != nullptr && present->pid == pid && has_process()) fail("This is process {} already.", pid);
  attachable_status(*machine(), pid);
  core.leave_target();
  // -target-attach and `attach` crash cuda-gdb 13.0 under MI (attach_crash.mi). Once there is a process, mi-async can
  // no longer be turned on.
  // Reading the symbols of all of PyTorch's libraries takes 10 s. cuda-gdb reads the few that it needs itself.
  core.runs_freely = false;
  core.sources.add_folder(fmt::format("/proc/{}/cwd", pid));
  core.start_gdb({"-iex", "set mi-async on", "-iex", "set auto-solib-add off", "-p", std::to_string(pid)});
  core.libraries_read.emplace();
  const auto threads = core.gdb().ask({}, mi::Command("-thread-list-ids")).get();
  wait_for_stop();
  if (core.backend_is_dead) fail("Can't attach to process {}: {}", pid, std::get<Lost>(state()).how);
  if (!threads["thread-ids"].first()) {
    core.drop_gdb();
    explain_failed_attach(*machine(), pid);
  }
  core.process_exists = true;
  core.restore_gdb();
  core.target = AttachedTarget{pid};
  if (waits_at_exception()) {
    core.emit(StateChanged{});
  } else {
    core.adopt_stop({});
  }
}

bool Session::waits_at_exception() const {
  return std::holds_alternative<AttachedTarget>(target()) && has_process() && stop() != nullptr &&
         (stop()->kind == StopKind::fault || stop()->kind == StopKind::assertion || stop()->kind == StopKind::trap);
}

bool Session::read_symbols(const std::vector<std::string>& libraries) {
  auto& read = core_->libraries_read;
  bool any = false;
  for (const auto& library : libraries) {
    if (!read || !read->insert(library).second) continue;
    std::string pattern;
    for (const unsigned char letter : library) pattern += std::isalnum(letter) != 0 ? static_cast<char>(letter) : '.';
    core_->gdb().act({}, mi::Command::console(fmt::format("sharedlibrary ^{}$", pattern))).get();
    core_->answers.clear();
    any = true;
  }
  return any;
}

void Session::read_all_symbols() {
  if (!std::exchange(core_->libraries_read, {})) return;
  core_->act(mi::Command("-gdb-set auto-solib-add on"));
  core_->act(mi::Command::console("sharedlibrary"));
  core_->answers.clear();
}

void Session::connect(const std::string& address, const std::string& program) {
  auto& core = *core_;
  check_address(address);
  core.leave_target();
  if (!program.empty()) open_program(program);
  // A refused connection would be retried for 15 s.
  core.act(mi::Command("-gdb-set tcp connect-timeout 3"));
  const auto connected = core.gdb().act({}, mi::Command("-target-select remote " + address));
  // Once the server has named its process, what takes time is reading libraries through it.
  const bool silent = !connected.wait_for(time_for_greeting) && !core.process_exists;
  if (silent || !connected.get().ok()) {
    const auto said = silent ? fmt::format("It has not answered in {} s.", time_for_greeting.count())
                             : std::string(trim(connected.get().error()));
    const bool mismatch = contains(said, "not compatible") || contains(said, "support CUDA");
    core.drop_gdb();
    fail("Can't use the cuda-gdbserver at {}. {}\n{}", address, said,
         mismatch ? "Name the matching cuda-gdb with --cuda-gdb PATH, or use --ssh HOST, which needs no server."
                  : "It must be listening there, serve no other debugger, and have the same version as cuda-gdb. "
                    "--ssh HOST needs no server.");
  }
  wait_for_stop();
  core.target = ServerTarget{address, program};
  core.process_exists = true;
  core.adopt_stop({});
}

}  // namespace warpsight
