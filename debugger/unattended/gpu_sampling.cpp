#include "debugger/unattended/gpu_sampling.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/processes/process_state.hpp"
#include "debugger/diagnosis/progress.hpp"
#include "debugger/history/annotate.hpp"
#include "debugger/session/stack.hpp"
#include "debugger/unattended/host_threads.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

constexpr int least_samples = 3;
constexpr std::size_t most_queued = 64;

// The GPU's grids with their names, if all are a collective library's. The stack names them without a disassembly.
std::vector<Grid> collective_grids(Session& session) {
  const auto gpu = session.snapshot();
  auto grids = gpu->grids();
  for (auto& grid : grids) {
    const auto warp = std::ranges::find_if(
        gpu->warps(), [&](const Warp& one) { return one.grid == grid.id && one.slot.device == grid.device; });
    if (warp == gpu->warps().end()) return {};
    const auto stack = stacks_of(session, {session.thread_at(*warp, warp->valid.first())}).front();
    if (stack.empty() || !processes::is_collective_kernel(stack.back().function)) return {};
    grid.kernel = stack.back().function;
    grid.entry = stack.back().pc;
  }
  return grids;
}

// A collective's threads count as they poll, so they always look busy. All that tells is whether the launch stays.
ProgressFinding sample_collective(AttachedProcess& process, const Grid& grid, Duration window,
                                  const std::function<bool()>& abandoned) {
  auto& session = process.session();
  for (Duration ran{}; ran < window;) {
    if (abandoned()) return {};
    const auto pause = ran == Duration() ? std::min<Duration>(window, 200ms) : std::min<Duration>(window - ran, 3s);
    session.run_for(pause);
    ran += pause;
    if (session.stop() == nullptr || process.has_faulted()) return {};
    if (std::ranges::none_of(session.snapshot()->grids(),
                             [&](const Grid& now) { return now.id == grid.id && now.device == grid.device; })) {
      return {Progress::advancing};
    }
  }
  return {Progress::busy, 0, std::chrono::duration<double>(window).count()};
}

// Empty if no kernel was on the GPU in any sample.
std::optional<ProgressFinding> sample_kernels(AttachedProcess& process, Duration window,
                                              const std::function<bool()>& abandoned) {
  auto& session = process.session();
  const bool began_idle = session.snapshot()->warps().empty();
  ProgressWatch watch;
  Duration ran{};  // Time spent stopped by us proves nothing.
  // The first pause is short, so that a job that is merely busy is soon left alone.
  for (Duration pause = 50ms;; pause = std::clamp<Duration>(window / 2, 50ms, 2s)) {
    if (session.stop() == nullptr || process.has_faulted()) return ProgressFinding{};
    if (session.snapshot()->warps().empty() != began_idle) return ProgressFinding{Progress::advancing};
    if (began_idle && ran >= window) return std::nullopt;
    if (!began_idle) {
      const auto& finding = watch.observe(*session.snapshot(), session.disassembler());
      const bool has_enough = finding.samples >= least_samples;
      if (finding.progress == Progress::advancing || (has_enough && ran >= window)) return finding;
      if (ran >= std::max<Duration>(2 * window, 200ms))
        return ProgressFinding{Progress::busy, finding.samples, finding.seconds};
    }
    if (abandoned()) return ProgressFinding{};
    session.run_for(pause);
    ran += pause;
  }
}

// cuda-gdb stops a process by sending it SIGINT. If something else stopped it first, that signal would kill it once
// cuda-gdb has let go.
void take_pending_interrupt(AttachedProcess& process) {
  auto& session = process.session();
  if (session.stop() == nullptr || process.has_faulted()) return;
  const auto status = session.machine()->read_file(fmt::format("/proc/{}/status", process.pid())).value_or("");
  for (auto line : split_lines(status)) {
    if (take_word(line) != "ShdPnd:") continue;
    const auto pending = parse_unsigned(fmt::format("0x{}", trim(line))).value_or(0);
    if ((pending >> (SIGINT - 1) & 1) != 0) session.run_for(10s);
  }
}

std::vector<Address> pointers_given(const history::Operation& launch) {
  std::vector<Address> words(launch.parameters ? launch.parameters->size() / sizeof(Address) : 0);
  if (!words.empty()) std::memcpy(words.data(), launch.parameters->data(), words.size() * sizeof(Address));
  return words;
}

// From the running kernel's pointer that a polled word lies behind, up to that word.
std::vector<AddressRange> polled_memory(const Report& report, const history::Operation& launch) {
  constexpr Address farthest_from_pointer = 1 << 20;
  std::vector<AddressRange> ranges;
  for (const auto& group : report.hang->groups) {
    if (!group.polled || group.polled->space != MemorySpace::global) continue;
    Address offset = farthest_from_pointer;
    for (const auto pointer : pointers_given(launch)) offset = std::min(offset, group.polled->address - pointer);
    if (offset == farthest_from_pointer) offset = 0;
    ranges.push_back({group.polled->address - offset, offset + 1});
  }
  return ranges;
}

std::optional<WorkKind> kind_of(history::OperationKind kind) {
  switch (kind) {
    case history::OperationKind::kernel: return WorkKind::kernel;
    case history::OperationKind::copy: return WorkKind::copy;
    case history::OperationKind::host_function: return WorkKind::host_function;
    case history::OperationKind::event_wait: return WorkKind::event_wait;
    case history::OperationKind::value_wait: return WorkKind::value_wait;
    default: return std::nullopt;
  }
}

}  // namespace

GpuSample sample_gpu(AttachedProcess& process, Duration window, const std::function<bool()>& abandoned) {
  auto& session = process.session();
  if (process.has_faulted()) return {process.diagnose()};
  // The job's own signals are none of our business. To cuda-gdb, `all` would take in the GPU's exceptions too.
  session.pass_through("handle SIGHUP SIGQUIT SIGUSR1 SIGUSR2 SIGPIPE SIGTERM SIGCONT SIGXCPU nostop noprint pass");
  const auto collectives = collective_grids(session);
  const auto progress = collectives.empty() ? sample_kernels(process, window, abandoned)
                                            : sample_collective(process, collectives.front(), window, abandoned);
  take_pending_interrupt(process);
  if (session.stop() == nullptr) fail("Process {} has ended.", process.pid());
  if (process.has_faulted()) return {process.diagnose()};
  GpuSample sample{.is_advancing = progress && progress->progress == Progress::advancing};
  if (!collectives.empty()) {
    const auto& grid = collectives.front();
    auto& report = sample.report.emplace(Report{.kind = ReportKind::running,
                                                .title = "Running",
                                                .verdict = "the process is at work, and a collective is on the GPU",
                                                .grid = grid,
                                                .hang = Hang{.progress = *progress}});
    if (const auto history = session.history(); history && !sample.is_advancing) {
      report.launch_site = history::find_launch(*history, grid, session.snapshot().get(), session.sources());
    }
  } else if (progress && !session.snapshot()->warps().empty()) {
    sample.report = process.diagnose(*progress);
  }
  return sample;
}

RunningKernel running_kernel(const Report& report, Sources& sources) {
  const auto progress = report.hang ? report.hang->progress.progress : Progress::unknown;
  RunningKernel kernel{.name = report.grid ? report.grid->kernel : "",
                       .stayed = progress == Progress::busy || progress == Progress::stalled,
                       .stalled = progress == Progress::stalled};
  if (const auto& site = report.launch_site) {
    kernel.launched_at = {site->host_frames, site->python_frames};
    kernel.source_line = user_source_line(kernel.launched_at, sources);
    kernel.stream = site->stream;
  }
  return kernel;
}

std::vector<QueuedWork> queued_work(const history::History& history, const Report* running) {
  auto operations = history.unfinished();
  std::vector<AddressRange> polled;
  if (running != nullptr) {
    const auto& site = running->launch_site;
    const auto launch =
        std::ranges::find_if(operations, [&](const auto& one) { return site && one.number == site->number; });
    if (launch == operations.end() || !running->hang) return {};
    polled = polled_memory(*running, *launch);
    operations.erase(operations.begin(), launch + 1);
    // Another kernel that is on the GPU has started.
    std::erase_if(operations, [&](const history::Operation& operation) {
      return std::ranges::any_of(running->hang->groups, [&](const WaitGroup& group) {
        return sass::short_name(group.grid.kernel) == sass::short_name(sass::demangle(operation.symbol));
      });
    });
  } else {
    // With the GPU idle, kernels are either done or held up by something else in the list.
    std::erase_if(operations, [](const auto& operation) { return operation.kind == history::OperationKind::kernel; });
  }
  const auto blocked = history.blocked_calls();
  std::vector<QueuedWork> queued;
  for (const auto& operation : operations) {
    const auto kind = kind_of(operation.kind);
    if (!kind || queued.size() == most_queued) continue;
    queued.push_back(
        {.kind = *kind,
         .kernel = sass::demangle(operation.symbol),
         .stream = operation.stream,
         .queued_at = history.stack(operation.stack),
         .first_launch = operation.kernel_number == 1,
         .in_launch_call = !operation.symbol.empty() &&
                           std::ranges::count(blocked, operation.symbol, &history::BlockedCall::symbol) > 0,
         .gets_polled_memory = std::ranges::any_of(pointers_given(operation), [&](Address pointer) {
           return std::ranges::any_of(polled, [&](const AddressRange& range) { return range.contains(pointer); });
         })});
  }
  return queued;
}

}  // namespace warpsight
