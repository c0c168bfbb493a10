#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "base/text.hpp"
#include "debugger/targets/backend.hpp"
#include "debugger/targets/dialect.hpp"
#include "mi_client/client.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

constexpr const char* attach_guard =
#include "debugger/targets/attach_guard.sh.inc"
    ;

// gdb has one selected thread and frame. This switches them only when the next command needs another, and sends the
// switch and the command together.
class GdbBackend : public Backend {
 public:
  GdbBackend(std::shared_ptr<Machine> machine, const std::vector<std::string>& flags, Events events)
      : machine_(std::move(machine)),
        events_(std::move(events)),
        client_("cuda-gdb",
                [&](Process::Handlers handlers) { return machine_->start(invocation(flags), std::move(handlers)); },
                {.record = [this](const mi::Record& record) { pass_on(record); },
                 .ended =
                     [this](const std::string& how) {
                       if (!closing_) events_.lost(how);
                     }}) {
    terminal_ = machine_->open_terminal(events_.program_output);
    terminal_->keep_ahead_of(client_.process());
    for (const auto* setting : {"mi-async on", "confirm off", "pagination off", "width 0", "breakpoint pending on",
                                // Else a condition on threadIdx is refused, or its breakpoint vanishes (12.4 to 13.1).
                                "breakpoint conditional-pending on"}) {
      client_.send(mi::Command(fmt::format("-gdb-set {}", setting)));
    }
    client_.send(mi::Command("-inferior-tty-set").add(terminal_->path()));
  }

  Future<mi::Reply> ask(const Context& context, const mi::Command& query) override {
    const auto entered = enter(context);
    const Future<mi::Reply> reply;
    client_.send(query, [reply, entered](mi::Reply answer) {
      reply.set(entered->failure ? *entered->failure : std::move(answer));
    });
    // `info cuda` and -cuda-info-* silently select frame 0 again (13.0 and 13.2).
    if (selected_ && selected_->frame != 0 && contains(query.text(), "cuda")) selected_.reset();
    return reply;
  }

  Future<mi::Reply> act(const Context& context, const mi::Command& action, Effect /*effect*/) override {
    const Future<mi::Reply> reply;
    // After a failed switch, a write or a step would hit some other thread.
    if (!std::holds_alternative<NoFocus>(context.focus) && !known_to_exist_.contains(context.focus)) {
      const auto check = ask(context, mi::Command("-stack-info-frame")).get();
      if (!known_to_exist_.contains(context.focus)) {
        reply.set(check);
        return reply;
      }
    }
    enter(context);
    selected_.reset();
    const bool in_background = action.text().starts_with("-exec-");
    client_.send(action, [this, reply, in_background](mi::Reply answer) {
      if (answer.result.kind() == "running") running_in_background_ = in_background;
      terminal_->drain();
      reply.set(std::move(answer));
    });
    return reply;
  }

  // gdb would read the lines after the first from its input, as raw text. From a file, they can't pass for MI.
  Future<mi::Reply> run_script(const Context& context, const std::string& lines, Effect effect) override {
    if (!scratch_) scratch_ = machine_->make_scratch();
    return act(context, mi::Command::console("source " + scratch_->write("commands", lines + '\n')), effect);
  }

  void send_input(std::string_view bytes) override { terminal_->write(bytes); }

  // gdb reads no MI while a console command runs the program, or while it works on a command.
  void interrupt() override {
    if (running_in_background_) {
      client_.send(mi::Command("-exec-interrupt"));
    } else {
      client_.process().signal(SIGINT);
    }
  }

  void close() override {
    closing_ = true;
    auto& process = client_.process();
    if (keeps_process_waiting_) {
      process.signal(SIGTERM);
    } else {
      const auto exit = client_.send(mi::Command("-gdb-exit"));
      process.close_input();
      if (!exit.wait_for(500ms)) process.signal(SIGTERM);
    }
    process.exited().wait_for(10s);
    terminal_->drain();
  }

  // The signals go to attach_guard.sh, which has to know even if warpsight dies.
  void keep_process_waiting(bool keep) override {
    if (std::exchange(keeps_process_waiting_, keep) != keep) client_.process().signal(keep ? SIGUSR1 : SIGUSR2);
  }

 private:
  // The outcome of switching to a context.
  struct Entry {
    std::optional<mi::Reply> failure;
  };

  Invocation invocation(const std::vector<std::string>& flags) const {
    Invocation gdb{.arguments = {machine_->require_tool("cuda-gdb"), "-nx", "-q", "--interpreter=mi3"}};
    gdb.arguments.insert(gdb.arguments.end(), flags.begin(), flags.end());
    if (std::ranges::count(flags, "-p") > 0)
      gdb.arguments.insert(gdb.arguments.begin(), {"sh", "-c", attach_guard, "sh"});
    return gdb;
  }

  void pass_on(const mi::Record& record) {
    if (record.type() == mi::RecordType::exec) {
      selected_.reset();
      known_to_exist_.clear();
    }
    if (record.kind() == "stopped") {
      running_in_background_ = false;
      if (const auto gpu = dialect::gpu_focus(record["CudaFocus"])) known_to_exist_.insert(*gpu);
      if (record["thread-id"]) known_to_exist_.insert(HostFocus{dialect::id_of<int>(record["thread-id"])});
      if (terminal_) terminal_->drain();
    }
    if (record.kind() == "thread-group-added") ++inferiors_;
    events_.record(record);
  }

  // The entry has its failure, if any, by the time that the next command is answered.
  std::shared_ptr<Entry> enter(const Context& context) {
    if (std::holds_alternative<NoFocus>(context.focus)) return std::make_shared<Entry>();
    if (selected_ == context) return entry_;
    const auto entry = entry_ = std::make_shared<Entry>();
    const auto* gpu = std::get_if<GpuFocus>(&context.focus);
    // MI numbers threads across all inferiors. `thread N` numbers them within one, but only it leaves the GPU.
    if (gpu == nullptr && inferiors_ > 1) {
      client_.send(mi::Command(fmt::format("-thread-select {}", std::get<HostFocus>(context.focus).thread)),
                   [entry](const mi::Reply& answer) {
                     if (!answer.ok()) entry->failure = answer;
                   });
    }
    client_.send(switch_to(context.focus), [this, entry, focus = context.focus](const mi::Reply& answer) {
      // -cuda-focus-switch accepts coordinates that don't exist, and may pick others.
      const auto* wanted = std::get_if<GpuFocus>(&focus);
      const auto got = dialect::gpu_focus(answer["CudaFocus"]);
      if (!answer.ok()) {
        entry->failure = answer;
      } else if (wanted != nullptr && got && (got->slot != wanted->slot || got->lane != wanted->lane)) {
        entry->failure = mi::Reply::failure("That thread is no longer on the GPU.");
      } else if (!entry->failure) {
        known_to_exist_.insert(focus);
      }
    });
    if (context.frame != 0 || gpu == nullptr) {
      client_.send(mi::Command(fmt::format("-stack-select-frame {}", context.frame)), [entry](const mi::Reply& answer) {
        if (!answer.ok() && !entry->failure) entry->failure = answer;
      });
    }
    selected_ = context;
    return entry;
  }

  mi::Command switch_to(const Focus& focus) const {
    if (const auto* gpu = std::get_if<GpuFocus>(&focus)) {
      return mi::Command(fmt::format("-cuda-focus-switch device {} sm {} warp {} lane {}", number(gpu->slot.device),
                                     number(gpu->slot.sm), number(gpu->slot.warp), number(gpu->lane)));
    }
    const int thread = std::get<HostFocus>(focus).thread;
    return mi::Command::console(inferiors_ > 1 ? std::string("thread $_thread") : fmt::format("thread {}", thread));
  }

  std::shared_ptr<Machine> machine_;
  Events events_;
  std::optional<Context> selected_;
  std::shared_ptr<Entry> entry_;
  std::set<Focus> known_to_exist_;
  int inferiors_ = 0;
  bool running_in_background_ = false;
  bool keeps_process_waiting_ = false;
  bool closing_ = false;
  std::unique_ptr<Scratch> scratch_;
  std::unique_ptr<ProgramTerminal> terminal_;
  mi::Client client_;
};

}  // namespace

BackendFactory cuda_gdb_on(std::shared_ptr<Machine> machine) {
  return [machine = std::move(machine)](const std::vector<std::string>& flags, Backend::Events events) {
    return std::make_unique<GdbBackend>(machine, flags, std::move(events));
  };
}

}  // namespace warpsight
