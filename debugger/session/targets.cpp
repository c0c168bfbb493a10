// Opening and leaving what is debugged. Attaching and connecting are in outside_targets.cpp.

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/dump/remote_dumps.hpp"
#include "debugger/session/core.hpp"
#include "debugger/session/dialect.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight {
namespace {

std::string folder_of(const std::string& path) {
  const auto slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

mi::Command file_command(const std::string& path) {
  return mi::Command::console("file -- " + dialect::quote_argument(path));
}

// Some of cuda-gdb's commands take a file name as it stands, and others split it, differently by version.
bool is_plain_name(const std::string& path) { return shell_quote(path) == path && !path.starts_with('-'); }

// "CUDA Exception: Warp Illegal Address", "Assertion failed.", "Program terminated with signal SIGTRAP"
StopCause cause_in_dump(std::string_view greeting) {
  constexpr std::string_view exception_label = "CUDA Exception: ";
  constexpr std::uint32_t stack_overflow = 2;
  constexpr std::uint32_t unknown_exception = ~0U;
  StopCause cause{.broken = contains(greeting, "signal SIGTRAP")};
  if (contains(greeting, "Assertion failed")) cause.exception = dialect::exception_code("Warp Assert");
  if (const auto start = greeting.find(exception_label); start != std::string_view::npos) {
    const auto name = split(greeting.substr(start + exception_label.size()), '\n').front();
    cause.exception = dialect::exception_code(name).value_or(contains(greeting, "exceeds stack") ? stack_overflow
                                                                                                 : unknown_exception);
  }
  return cause;
}

StopKind kind_for(const Report& report) {
  if (report.kind == ReportKind::trap) return StopKind::trap;
  if (report.kind == ReportKind::assertion) return StopKind::assertion;
  return report.exception_code ? StopKind::fault : StopKind::opened;
}

// What keeps the file that cuda-gdb reads.
struct OpenDump {
  std::optional<PlainDump> plain;
  std::optional<remote::RemoteDump> far;
  std::unique_ptr<Scratch> scratch;
};

}  // namespace

// Numbers stay as they were: a gap is filled by a breakpoint that is deleted again.
void Session::Core::restore_gdb() {
  const auto kept = breakpoints.take_all();
  const auto* server = std::get_if<ServerTarget>(&target);
  const auto* program = std::get_if<ProgramTarget>(&target);
  if (program != nullptr) act(file_command(program->path));
  if (server != nullptr && !server->program.empty()) act(file_command(server->program));
  if (program == nullptr && server == nullptr) target = NoTarget{};
  dump_snapshot.reset();
  for (const auto& line : std::vector(settings)) gdb().act({}, mi::Command::console(line));
  int next_number = 1;
  for (const auto& breakpoint : kept) {
    if (breakpoint.request.kind == BreakpointRequest::Kind::other) {
      emit(Notice{
          fmt::format("The {} {} belonged to the earlier process, and is gone.", breakpoint.type, breakpoint.number),
          true});
      continue;
    }
    for (; next_number < breakpoint.number; ++next_number) {
      act(insertion({.kind = BreakpointRequest::Kind::launch}));
      act(mi::Command(fmt::format("-break-delete {}", next_number)));
    }
    const auto reply = gdb().act({}, insertion(breakpoint.request)).get();
    if (!reply["bkpt"]) {
      emit(Notice{fmt::format("Breakpoint {} can't be set again: {}", breakpoint.number, reply.error()), true});
      continue;
    }
    breakpoints.add(breakpoint.request, reply["bkpt"], code_is_loaded());
    ++next_number;
    if (breakpoint.commands.empty()) continue;
    mi::Command commands(fmt::format("-break-commands {}", breakpoint.number));
    for (const auto& line : breakpoint.commands) commands.add(line);
    act(commands);
  }
  if (!kept.empty()) refresh_breakpoints();
}

// cuda-gdb keeps CUDA state from one target to the next, so each gets a new one.
void Session::Core::leave_target() {
  require_not_running();
  if (!std::holds_alternative<NoTarget>(target)) drop_gdb();
  target = NoTarget{};
  dump_snapshot.reset();
  dump_copy.reset();
  cause = {};
  launches_block = false;
  set_state(NotStarted{});
}

void Session::Core::adopt_stop(StopCause given) {
  advance_epoch();
  context = read_context();
  cause = given;
  if (const auto* gpu = std::get_if<GpuFocus>(&context.focus)) cause.focus = *gpu;
  Stop stop{.kind = StopKind::opened, .focus = context.focus};
  if (!std::holds_alternative<NoFocus>(context.focus)) {
    const auto stack = stack_of(session, context.focus, 1);
    if (!stack.empty()) stop.place = stack.front();
  }
  if (is_dump()) {
    auto report = diagnose_now();
    stop.kind = kind_for(*report);
    attach_report(stop, std::move(report));
  }
  set_state(Stopped{std::move(stop)});
}

void Session::open(const std::string& path) {
  if (remote::is_dump_on(*machine(), path)) {
    open_dump(path);
  } else {
    open_program(path);
  }
}

void Session::open_program(const std::string& path) {
  auto& core = *core_;
  core.leave_target();
  const auto reply = core.gdb().act({}, file_command(path)).get();
  if (contains(reply.error(), "not in executable format")) {
    fail("{} is neither a program nor a GPU core dump.{}", path,
         path.ends_with(".py") ? " For a script, debug its interpreter: warpsight python " + shell_quote(path) : "");
  }
  reply.checked();
  core.target = ProgramTarget{path};
  core.sources.add_folder(folder_of(path));
  core.advance_epoch();
  core.emit(StateChanged{});
  if (contains(reply.output, "No debugging symbols found")) {
    core.emit(
        Notice{fmt::format("{} has no debug information for the host. Kernels have lines if they were built with "
                           "-lineinfo, and variables too with -g -G.",
                           base_name(path))});
  }
}

void Session::open_dump(const std::string& path) {
  auto& core = *core_;
  core.require_not_running();
  const auto dump = std::make_shared<OpenDump>();
  std::string readable =
      machine()->is_local() ? dump->plain.emplace(path).path().string() : dump->far.emplace(*machine(), path).path();
  if (!is_plain_name(readable)) {
    dump->scratch = machine()->make_scratch();
    const auto link = dump->scratch->path() + "/gpu.core";
    machine()->run({.arguments = {"ln", "-sr", "--", readable, link}});
    readable = link;
  }
  core.leave_target();
  const auto reply = core.gdb().act({}, mi::Command::console("target cudacore " + readable)).get();
  if (!reply.ok())
    fail("cuda-gdb can't open {}: {}\n'warpsight explain' reads a dump without it.", path, reply.error());
  core.target = DumpTarget{path};
  core.dump_copy = dump;
  if (core.options.read_dumps_directly) {
    core.dump_snapshot = {dump, dump->plain ? &dump->plain->snapshot() : &dump->far->snapshot()};
  }
  core.sources.add_folder(folder_of(path));
  core.adopt_stop(cause_in_dump(reply.output));
}

void Session::set_arguments(const std::string& arguments) { apply_setting("set args " + arguments); }

std::string Session::arguments() const {
  std::string_view last;
  for (std::string_view line : core_->settings) {
    if (take_word(line) == "set" && take_word(line) == "args") last = line;
  }
  return std::string(last);
}

void Session::set_environment(const std::string& name, const std::string& value) {
  apply_setting(fmt::format("set environment {}={}", name, value));
}

void Session::kill() {
  if (!has_process()) fail("The program is not being run.");
  if (std::holds_alternative<Running>(state())) {
    core_->runs_freely = false;
    interrupt();
    wait_for_stop();
  }
  if (has_process()) core_->act(mi::Command::console("kill"));
  core_->process_exists = false;
  core_->advance_epoch();
  core_->set_state(NotStarted{});
}

void Session::detach() {
  if (!has_process()) fail("There is no process to detach from.");
  core_->require_not_running();
  if (waits_at_exception()) {
    fail(
        "The process waits at a GPU exception, and detaching would resume it as if there had been none. 'kill' ends "
        "it.");
  }
  core_->act(mi::Command("-target-detach"));
  core_->process_exists = false;
  core_->advance_epoch();
  core_->set_state(NotStarted{});
}

}  // namespace warpsight
