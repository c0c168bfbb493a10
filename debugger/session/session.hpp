#pragma once

// The one owner of a debug session's state: what is debugged, whether it runs, the focus and the breakpoints.
// Calls wait for cuda-gdb as any task waits (base/tasks.hpp), and fail with an Error. Queries that build on it are in
// the files beside this one, and may run side by side; run one command that changes things at a time.

#include <functional>
#include <map>
#include <memory>

#include "debugger/machine/sources.hpp"
#include "debugger/model/breakpoint.hpp"
#include "debugger/model/snapshot.hpp"
#include "debugger/model/state.hpp"
#include "debugger/session/backend.hpp"

namespace warpsight {

namespace sass {
class Disassembler;
}

struct SessionOptions {
  std::shared_ptr<Machine> machine = local_machine();
  std::vector<SourceMapping> source_mappings;
  BackendFactory backend;  // Empty: a cuda-gdb on the machine.
  // Off, every fact comes through the backend and the machine, as a recording needs.
  bool read_dumps_directly = true;
};

// state(), target(), focus(), frame(), breakpoints() or epoch() may now differ.
struct StateChanged {};
struct ProgramOutput {
  std::string_view bytes;
};
// Something to tell the user that answers no command: a logged trap, a dprintf, a warning, cuda-gdb's death.
struct Notice {
  std::string text;
  bool warning = false;
};
using SessionEvent = std::variant<StateChanged, ProgramOutput, Notice>;

// Listens until it is destroyed.
using Subscription = std::shared_ptr<std::function<void(const SessionEvent&)>>;

enum class Motion { run, resume, next, step, next_instruction, step_instruction, finish, until, advance };
enum class TrapPolicy { stop, log, fail };

// Coordinates left out stay as they are where they can. Give logical or hardware ones, not both.
struct FocusRequest {
  std::optional<KernelId> kernel;
  std::optional<GridId> grid;
  std::optional<BlockIndex> block;
  std::optional<ThreadIndex> thread;
  std::optional<DeviceId> device;
  std::optional<SmId> sm;
  std::optional<WarpId> warp;
  std::optional<LaneId> lane;
};

inline FocusRequest focus_on(WarpSlot slot, std::optional<LaneId> lane = std::nullopt) {
  return {.device = slot.device, .sm = slot.sm, .warp = slot.warp, .lane = lane};
}

class Session {
 public:
  // Starts nothing: cuda-gdb starts with the first call that needs it.
  explicit Session(SessionOptions options);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // The listener must not wait.
  [[nodiscard]] Subscription subscribe(std::function<void(const SessionEvent&)> listener);
  // Gives the listeners a notice.
  void tell(const Notice& notice);

  // These five never wait.
  const Target& target() const;
  const RunState& state() const;
  const Context& context() const;
  const std::vector<Breakpoint>& breakpoints() const;
  // Grows whenever a value may have changed: on each resume, stop and write.
  std::uint64_t epoch() const;

  // Grows whenever the program resumes or stops.
  std::uint64_t moves() const;

  const Focus& focus() const { return context().focus; }
  // Null unless it is stopped.
  const Stop* stop() const;
  // Whether there is a process, running or stopped, that quitting would end or leave.
  bool has_process() const;

  // A program or a dump, by its content.
  void open(const std::string& path);
  void open_program(const std::string& path);
  void open_dump(const std::string& path);
  // A process that waits at a GPU exception (CUDA_DEVICE_WAITS_ON_EXCEPTION=1) is never resumed. Its stop is the
  // fault, assert or trap, with its report.
  void attach(int pid);
  // Whether an attached process is held at a GPU exception. Resuming would kill it, or hide the error from it.
  bool waits_at_exception() const;
  // After attach(), a shared library's symbols are read on demand. Returns whether any of these was new.
  bool read_symbols(const std::vector<std::string>& libraries);
  void read_all_symbols();
  void connect(const std::string& address, const std::string& program);
  // As a shell would read them.
  void set_arguments(const std::string& arguments);
  std::string arguments() const;
  void set_environment(const std::string& name, const std::string& value);
  // A `set` command that a new cuda-gdb must be given too.
  void apply_setting(const std::string& line);
  void kill();
  void detach();
  // Waits for cuda-gdb to leave. Call it before destruction, which can only kill.
  void close();

  // Returns once the program has stopped for the user, or ended. `argument` is a count or a location.
  void move(Motion motion, const std::string& argument = {});
  // Returns at once.
  void interrupt();
  // Whether interrupt() was called during the present command: long searches give up then.
  bool interrupted() const;
  void begin_command();
  // Returns when state() is not Running.
  void wait_for_stop();
  void send_input(std::string_view bytes);
  TrapPolicy trap_policy() const;
  void set_trap_policy(TrapPolicy policy);

  // Fails unless the focus is on the GPU.
  GpuFocus gpu_focus() const;
  // The thread that set_focus() would choose.
  GpuFocus resolve(const FocusRequest& request);
  // A refusal names the valid range, and leaves the focus alone.
  void set_focus(const FocusRequest& request);
  void set_focus(HostFocus thread);
  void select_frame(int level);

  Breakpoint add_breakpoint(const BreakpointRequest& request);
  void delete_breakpoint(int number);
  void enable_breakpoint(int number, bool enabled);
  void set_condition(int number, const std::string& condition);

  // Cached until the epoch changes. Failures arrive as error replies.
  Future<mi::Reply> ask(const Context& context, const mi::Command& query);
  // What a console command that changes nothing prints, in the present context. Not cached: `print` counts its values.
  std::string query(const std::string& line);
  // Any command of cuda-gdb's, of one line or several. Waits for the stop if it resumes, and follows what it changed.
  // Returns what it printed.
  std::string pass_through(const std::string& lines);

  // Of this stop. Its calls fail once the program has moved on. Fails unless the program is stopped.
  std::shared_ptr<Snapshot> snapshot();
  // The stop's report, or else a new diagnosis.
  std::shared_ptr<const Report> explain();

  // A dump without global or constant memory, unless `whole`.
  void save_dump(const std::string& path, bool whole);

  const std::shared_ptr<Machine>& machine() const;
  Sources& sources();
  sass::Disassembler& disassembler();

  class Core;
  Core& core() { return *core_; }

 private:
  std::unique_ptr<Core> core_;
};

}  // namespace warpsight
