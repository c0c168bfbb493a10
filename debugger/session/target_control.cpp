#include "debugger/session/target_control.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/dump/remote_dumps.hpp"
#include "debugger/machine/gpus.hpp"
#include "debugger/session/attach_checks.hpp"
#include "debugger/targets/programs.hpp"

namespace warpsight {
namespace {

std::string folder_of(const std::string& path) {
  const auto slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

bool needs_no_quoting(const std::string& path) { return shell_quote(path) == path && !path.starts_with('-'); }

// The unpacked or linked copy of a dump that cuda-gdb reads.
struct OpenDump {
  std::optional<PlainDump> plain;
  std::optional<remote::RemoteDump> far;
  std::unique_ptr<Scratch> scratch;
};

gdb::ProgramFile load_or_refuse(gdb::Link& link, const std::string& path) {
  const auto file = gdb::load_program(link, path);
  if (file == gdb::ProgramFile::not_a_program) {
    fail("{} is neither a program nor a GPU core dump.{}", path,
         path.ends_with(".py") ? " For a script, debug its interpreter: warpsight python " + shell_quote(path) : "");
  }
  return file;
}

}  // namespace

void TargetControl::leave() {
  run_.require_not_running();
  if (!std::holds_alternative<NoTarget>(target_)) link_.close();
  target_ = NoTarget{};
  gpu_.reset();
  dump_file_.reset();
  run_.reset();
}

void TargetControl::close() {
  link_.close();
  run_.reset();
}

void TargetControl::open_program(const std::string& path) {
  leave();
  const auto file = load_or_refuse(link_, path);
  target_ = ProgramTarget{path};
  program_ = ProgramState::loaded;
  sources_.add_folder(folder_of(path));
  listeners_.emit(StateChanged{});
  if (file == gdb::ProgramFile::without_debug_information) {
    listeners_.emit(
        Notice{fmt::format("{} has no debug information for the host. Kernels have lines if they were built with "
                           "-lineinfo, and variables too with -g -G.",
                           base_name(path))});
  }
}

void TargetControl::open_dump(const std::string& path) {
  run_.require_not_running();
  auto& machine = *options_.machine;
  const auto dump = std::make_shared<OpenDump>();
  std::string readable =
      machine.is_local() ? dump->plain.emplace(path).path().string() : dump->far.emplace(machine, path).path();
  if (!needs_no_quoting(readable)) {
    dump->scratch = machine.make_scratch();
    const auto link = dump->scratch->path() + "/gpu.core";
    machine.run({.arguments = {"ln", "-sr", "--", readable, link}});
    readable = link;
  }
  leave();
  StopCause cause;
  try {
    cause = gdb::load_dump(link_, readable);
  } catch (const Refusal& refusal) {
    fail("cuda-gdb can't open {}: {}\n'warpsight explain' reads a dump without it.", path, refusal.what());
  }
  target_ = DumpTarget{path};
  dump_file_ = dump;
  if (options_.read_dumps_directly)
    gpu_.read_directly({dump, dump->plain ? &dump->plain->snapshot() : &dump->far->snapshot()});
  sources_.add_folder(folder_of(path));
  run_.adopt_stop(cause);
}

void TargetControl::attach(int pid) {
  run_.require_not_running();
  const auto* present = std::get_if<AttachedTarget>(&target_);
  if (present != nullptr && present->pid == pid && link_.has_process()) fail("This is process {} already.", pid);
  check_attachable(*options_.machine, pid);
  leave();
  sources_.add_folder(fmt::format("/proc/{}/cwd", pid));
  run_.expect_attach();
  const bool attached = gdb::attach(link_, pid);
  // Before the diagnosis, which takes a while: warpsight may be killed meanwhile.
  link_.keep_process_waiting(gpu_.cause().exception || (gpu_.cause().focus && gpu_.cause().broken));
  run_.wait_for_stop();
  if (const auto* lost = std::get_if<Lost>(&run_.state())) fail("Can't attach to process {}: {}", pid, lost->how);
  if (!attached) {
    link_.close();
    explain_failed_attach(*options_.machine, pid);
  }
  repeat_settings();
  breakpoints_.restore();
  target_ = AttachedTarget{pid};
  const bool at_exception = run_.stop() != nullptr && is_failure(run_.stop()->kind);
  link_.keep_process_waiting(at_exception);
  if (!at_exception) return run_.adopt_stop({});
  exception_found_at_ = link_.moves();
  listeners_.emit(StateChanged{});
}

void TargetControl::connect(const std::string& address, const std::string& program) {
  check_server_address(address);
  leave();
  if (!program.empty()) open_program(program);
  run_.expect_attach();
  gdb::connect(link_, address);
  run_.wait_for_stop();
  target_ = ServerTarget{address, program};
  run_.adopt_stop({});
}

void TargetControl::detach() {
  if (!link_.has_process()) fail("There is no process to detach from.");
  run_.require_not_running();
  if (waits_at_exception()) {
    link_.close();
  } else {
    gdb::detach(link_);
  }
  run_.set_state(NotStarted{});
}

void TargetControl::assume(const Target& target, bool is_stopped) {
  target_ = target;
  link_.assume_process(is_stopped);
  if (std::holds_alternative<DumpTarget>(target)) link_.assume_dump();
}

void TargetControl::prepare_to_run() {
  if (std::holds_alternative<NoTarget>(target_)) fail("No program to run. Name one with 'file PROGRAM'.");
  if (!std::holds_alternative<ProgramTarget>(target_)) {
    fail("This process was started elsewhere. Use 'continue', or 'file PROGRAM' to start one here.");
  }
  link_.ensure_started();
  if (program_ == ProgramState::missing) load_or_refuse(link_, std::get<ProgramTarget>(target_).path);
  program_ = ProgramState::loaded;
  sources_.forget();
}

void TargetControl::mention_missing_gpu() {
  if (!gdb::program_has_kernels(link_)) return;
  const auto installed = find_gpus(*options_.machine);
  if (!installed.gpus.empty()) return;
  listeners_.warn(
      fmt::format("Its kernels can't run: there is no NVIDIA GPU on {}. {} Use --ssh HOST, or see 'warpsight doctor'.",
                  options_.machine->name(), installed.absence));
}

std::string TargetControl::apply_setting(const Context& context, const std::string& lines) {
  run_.require_not_running();
  auto printed = gdb::apply_setting(link_, context, lines);
  std::erase(settings_, lines);
  settings_.push_back(lines);
  listeners_.emit(StateChanged{});
  return printed;
}

std::string TargetControl::arguments() const {
  std::string_view last;
  for (std::string_view line : settings_) {
    if (take_word(line) == "set" && take_word(line) == "args") last = line;
  }
  return std::string(last);
}

void TargetControl::repeat_settings() {
  for (const auto& lines : std::vector(settings_)) {
    try {
      gdb::apply_setting(link_, {}, lines);
    } catch (const Refusal&) {
      continue;  // Some hold only while there is a process, as `set scheduler-locking` does.
    }
  }
}

void TargetControl::prepare_gdb() {
  const auto* server = std::get_if<ServerTarget>(&target_);
  const auto* program = std::get_if<ProgramTarget>(&target_);
  const auto path = program != nullptr ? program->path : server != nullptr ? server->program : "";
  if (program == nullptr && server == nullptr) target_ = NoTarget{};
  gpu_.reset();
  // The program may be being rebuilt. Its breakpoints are pending until `run` finds it again.
  program_ = ProgramState::missing;
  try {
    if (!path.empty() && gdb::load_program(link_, path) != gdb::ProgramFile::not_a_program)
      program_ = ProgramState::loaded;
  } catch (const Refusal&) {
    if (!link_.is_alive()) throw;
  }
  repeat_settings();
  breakpoints_.restore();
  if (std::holds_alternative<Lost>(run_.state()) && link_.is_alive()) run_.set_state(NotStarted{});
}

}  // namespace warpsight
