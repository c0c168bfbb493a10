#pragma once

// One debug session: what is debugged, whether it runs, the focus and the breakpoints. Each of those has an owner
// behind this class. A session shares nothing with any other, so a process may hold several.
//
// Calls wait for cuda-gdb as any task waits (base/tasks.hpp), and fail with an Error. The queries are in stack.hpp,
// values.hpp, variables.hpp and machine_state.hpp. They name their thread and frame, and may run side by side. Calls
// that change something must run one at a time, which commands/command_queue.hpp sees to.

#include <functional>
#include <map>
#include <memory>

#include "debugger/machine/sources.hpp"
#include "debugger/model/breakpoint.hpp"
#include "debugger/model/context.hpp"
#include "debugger/model/number_format.hpp"
#include "debugger/model/snapshot.hpp"
#include "debugger/model/state.hpp"
#include "debugger/session/events.hpp"
#include "debugger/targets/execution.hpp"

namespace warpsight {

namespace sass {
class Disassembler;
}
namespace history {
class History;
}
struct SessionImage;

struct SessionOptions {
  std::shared_ptr<Machine> machine = local_machine();
  std::vector<SourceMapping> source_mappings;
  BackendFactory backend;  // Empty means a cuda-gdb on the machine.
  // When this is off, every fact comes through the backend and the machine, as a recording needs.
  bool read_dumps_directly = true;
  bool keeps_history = true;  // Whether a program is started with the library in agent/.
};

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

// Global memory, or shared memory of the focused block.
struct GpuWatchRequest {
  std::string expression;
  MemoryLocation start;
  NumberFormat format;
  std::uint64_t bytes = 0;
};

class Session {
 public:
  // cuda-gdb starts only with the first call that needs it.
  explicit Session(SessionOptions options);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // The listener must not wait.
  [[nodiscard]] Subscription subscribe(std::function<void(const SessionEvent&)> listener);
  // Gives the listeners a notice.
  void tell(const Notice& notice);
  void tell(StateChanged change);

  // The state. These never wait.

  const Target& target() const;
  const RunState& state() const;
  // Null unless the program is stopped.
  const Stop* stop() const;
  // The thread and frame that the user has selected.
  const Context& context() const;
  const Focus& focus() const { return context().focus; }
  const std::vector<Breakpoint>& breakpoints() const;
  // Those that caused this stop, as they were then: a temporary one is gone by now.
  const std::vector<Breakpoint>& breakpoints_hit() const;
  // Grows whenever a value may have changed: on each resume, stop and write.
  std::uint64_t epoch() const;
  // Grows whenever the program resumes or stops.
  std::uint64_t moves() const;
  // Whether there is a process, running or stopped, that quitting would end or leave.
  bool has_process() const;
  // Fails with the reason unless there is a stopped process or a dump.
  void require_stopped() const;

  // What is debugged.

  // A program or a dump, by its content.
  void open(const std::string& path);
  void open_program(const std::string& path);
  void open_dump(const std::string& path);
  void attach(int pid);
  // Whether attach() found the process waiting at a GPU fault, assert or trap (CUDA_DEVICE_WAITS_ON_EXCEPTION=1), and
  // it is still there. The stop then has the report. Only move() resumes it: detach() and close() leave it waiting.
  bool waits_at_exception() const;
  // After attach(), the symbols of a shared library are read when a stack needs them. This reads all the others.
  void read_all_symbols();
  void connect(const std::string& address, const std::string& program);
  // As a shell would read them.
  void set_arguments(const std::string& arguments);
  std::string arguments() const;
  void set_environment(const std::string& name, const std::string& value);
  // A command of gdb's such as `set` or `handle`, which any later cuda-gdb is given too. Returns what it printed.
  std::string apply_setting(const std::string& lines);
  void kill();
  void detach();
  // Waits for cuda-gdb to leave. Call it before destruction, which can only kill.
  void close();

  // Running.

  // Returns once the program has stopped for the user, or ended. `argument` is a count or a location.
  void move(const Context& context, Motion motion, const std::string& argument = {});
  void move(Motion motion, const std::string& argument = {}) { move(Context(context()), motion, argument); }
  // Resumes, and stops again after that time. Unlike interrupt(), it leaves a running kernel unexplained.
  void run_for(Duration time);
  // Returns at once.
  void interrupt();
  // Whether interrupt() has been called since begin_command() or move(). Long searches give up then.
  bool interrupted() const;
  void begin_command();
  // Returns when state() is not Running.
  void wait_for_stop();
  // As if it were typed at the program's terminal.
  void send_input(std::string_view bytes);
  // Unless this is on, `next` and `step` on the GPU stop only in the user's own files.
  bool steps_into_libraries() const;
  void set_steps_into_libraries(bool on);
  TrapPolicy trap_policy() const;
  void set_trap_policy(TrapPolicy policy);

  // The focus.

  // Fails unless the focus is on the GPU.
  GpuFocus gpu_focus() const;
  // All the coordinates of one lane.
  GpuFocus thread_at(const Warp& warp, LaneId lane);
  // The thread that set_focus() would choose.
  GpuFocus resolve(const FocusRequest& request);
  // A refusal names the valid range, and leaves the focus alone.
  void set_focus(const FocusRequest& request);
  void set_focus(HostFocus thread);
  void select_frame(int level);

  // Breakpoints.

  Breakpoint add_breakpoint(const BreakpointRequest& request);
  Breakpoint add_gpu_watch(const GpuWatchRequest& request);
  void delete_breakpoint(int number);
  void enable_breakpoint(int number, bool enabled);
  void set_condition(int number, const std::string& condition);
  // The next `count` hits don't stop the program.
  void set_ignore_count(int number, int count);
  // The session only keeps them. The Interpreter runs them after a stop.
  void set_commands(int number, std::vector<std::string> lines);

  // Commands in gdb's own language, whose text goes to the user as it is.

  // What a command that changes nothing prints.
  std::string query(const Context& context, const std::string& line);
  std::string query(const std::string& line) { return query(Context(context()), line); }
  // Any command, of one line or several, in the selected thread and frame. It waits for the stop if the program
  // resumes, follows what the command changed, and returns what it printed.
  std::string pass_through(const std::string& lines, Effect effect = Effect::changes);

  // The GPU at this stop.

  // Its calls fail once the program has moved on. Fails unless the program is stopped.
  std::shared_ptr<Snapshot> snapshot();
  // The same, if it is a dump whose file is read without cuda-gdb. Otherwise null.
  Snapshot* dump_read_directly();
  // The stop's report, or else a new diagnosis.
  std::shared_ptr<const Report> explain();
  // A dump without global or constant memory, unless `whole`.
  void save_dump(const std::string& path, bool whole);

  // What the process has launched and allocated so far. It may be running, or have ended. Null if that isn't known.
  std::shared_ptr<const history::History> history();
  // The same, or a failure that says why there is none.
  std::shared_ptr<const history::History> require_history();

  // Whether the programs that it starts get the library.
  bool preloads_library() const;

  // For recordings.

  SessionImage image() const;
  // The backend must already answer as it did then. `output` is what the program printed on the way there.
  void restore(const SessionImage& image, std::string_view output);

  const SessionOptions& options() const;
  const std::shared_ptr<Machine>& machine() const;
  Sources& sources();
  sass::Disassembler& disassembler();
  // For the queries of this folder.
  gdb::Link& link();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace warpsight
