#include "debugger/unattended/gpu_sampling.hpp"

#include <algorithm>
#include <cstring>

#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/progress.hpp"
#include "debugger/unattended/host_threads.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

constexpr int least_samples = 3;
constexpr std::size_t most_queued = 64;

void run_for(Session& session, Duration pause) {
  Timer timer;
  timer.start(pause, [&] { session.interrupt(); });
  session.move(Motion::resume);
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

std::optional<ProgressFinding> sample_gpu(AttachedProcess& process, Duration window,
                                          const std::function<bool()>& abandoned) {
  auto& session = process.session();
  if (process.has_faulted()) return ProgressFinding{};
  // The job's own signals are none of our business.
  session.pass_through("handle all nostop noprint pass");
  const bool began_idle = session.snapshot()->warps().empty();
  ProgressWatch watch;
  Duration ran{};  // Time spent stopped by us proves nothing.
  // The first pause is short, so that a job that is merely busy is soon left alone.
  for (Duration pause = 50ms;; pause = std::clamp<Duration>(window / 4, 50ms, 2s)) {
    if (session.stop() == nullptr || process.has_faulted()) return ProgressFinding{};
    if (session.snapshot()->warps().empty() != began_idle) return ProgressFinding{Progress::advancing};
    if (began_idle && ran >= window) return std::nullopt;
    if (!began_idle) {
      const auto& finding = watch.observe(*session.snapshot(), session.disassembler());
      const bool is_settled = ran >= window && (finding.samples >= least_samples || ran >= 2 * window);
      if (finding.progress == Progress::advancing) return finding;
      if (is_settled) {
        return finding.samples >= least_samples ? finding
                                                : ProgressFinding{Progress::busy, finding.samples, finding.seconds};
      }
    }
    if (abandoned()) return ProgressFinding{};
    run_for(session, pause);
    ran += pause;
  }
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
    const auto number = running->launch_site ? running->launch_site->number : std::nullopt;
    const auto launch = std::ranges::find_if(operations, [&](const auto& one) { return one.number == number; });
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
