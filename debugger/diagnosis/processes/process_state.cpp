#include "debugger/diagnosis/processes/process_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/model/ranges.hpp"

namespace warpsight::processes {
namespace {

struct CollectiveName {
  std::string_view in_kernel;  // NCCL has one kernel for each: ncclDevKernel_AllReduce_Sum_f32_RING_LL.
  std::string_view in_torch;   // The start of a function of torch.distributed.
  std::string_view name;
};

// The first that fits counts, so a name stands before those that it contains.
constexpr auto collective_names = std::to_array<CollectiveName>({
    {"AllReduce", "all_reduce", "all-reduce"},
    {"AllGather", "all_gather", "all-gather"},
    {"ReduceScatter", "reduce_scatter", "reduce-scatter"},
    {"Broadcast", "broadcast", "broadcast"},
    {"AlltoAll", "all_to_all", "all-to-all"},
    {"Reduce", "reduce", "reduce"},
    {"Gather", "gather", "gather"},
    {"Scatter", "scatter", "scatter"},
    {"Barrier", "barrier", "barrier"},
    {"Barrier", "monitored_barrier", "barrier"},
    {"SendRecv", "batch_isend_irecv", "send or receive"},
    {"Send", "send", "send"},
    {"Recv", "recv", "receive"},
});

// The outermost such call, which is the one that the user wrote: all_gather_object() calls others.
std::optional<std::string_view> torch_collective(const HostStack& stack) {
  std::optional<std::string_view> name;
  for (const auto& frame : stack.python_frames) {
    if (!frame.file.ends_with("torch/distributed/distributed_c10d.py")) continue;
    const auto* const known = std::ranges::find_if(
        collective_names, [&](const auto& entry) { return frame.function.starts_with(entry.in_torch); });
    if (known != collective_names.end()) name = known->name;
  }
  return name;
}

// PyTorch's barrier is an all-reduce of NCCL's, so the Python function has the better name.
std::string name_of_collective(const RunningKernel& kernel) {
  if (const auto name = torch_collective(kernel.launched_at)) return std::string(*name);
  const auto name = sass::short_name(kernel.name);
  const auto* const known =
      std::ranges::find_if(collective_names, [&](const auto& entry) { return contains(name, entry.in_kernel); });
  return known != collective_names.end() ? std::string(known->name) : "a collective";
}

std::string stack_key(const HostStack& stack) {
  std::string key;
  for (const auto& frame : stack.python_frames.empty() ? stack.host_frames : stack.python_frames) {
    if (is_user_code(frame)) key += place(frame) + " ";
  }
  return key;
}

std::string place_key(const JobProcess& process) {
  const auto* const thread = leading_thread(process);
  return fmt::format("{} {} {} {}|{}|{}", process.is_helper, process.has_exited, process.suspect,
                     process.kernel ? process.kernel->name : "",
                     process.kernel ? stack_key(process.kernel->launched_at) : "",
                     thread != nullptr ? stack_key(thread->stack) : "");
}

std::string list_numbers(std::vector<std::uint32_t> numbers) {
  std::ranges::sort(numbers);
  if (numbers.size() == 2) return fmt::format("{} and {}", numbers[0], numbers[1]);
  return format_ranges(ranges_of(numbers), {.separator = "-", .most_shown = 8});
}

}  // namespace

bool is_collective_kernel(std::string_view kernel) {
  return contains(kernel, "ncclDev") || contains(kernel, "ncclKernel") || contains(kernel, "ncclSym") ||
         contains(kernel, "barrier_on_stream_kernel");
}

std::optional<Collective> collective_of(const JobProcess& process) {
  if (process.is_advancing) return std::nullopt;
  if (process.kernel) {
    if (!is_collective_kernel(process.kernel->name)) return std::nullopt;
    return Collective{name_of_collective(*process.kernel), process.kernel->launched_at};
  }
  for (const auto& thread : process.threads) {
    if (const auto name = torch_collective(thread.stack)) return Collective{std::string(*name), thread.stack};
  }
  return std::nullopt;
}

const ThreadState* leading_thread(const JobProcess& process) {
  const auto in_call = std::ranges::find_if(process.threads, [](const ThreadState& thread) {
    return !thread.cuda_call.empty() && user_frame(thread.stack) != nullptr;
  });
  if (in_call != process.threads.end()) return &*in_call;
  return process.threads.empty() ? nullptr : &process.threads.front();
}

std::optional<std::string> reason_to_expect_progress(const JobProcess& process) {
  if (process.has_exited) return std::nullopt;
  if (process.is_advancing) return "its GPU work is advancing";
  if (!process.is_helper && !process.gpu_examined) return "its GPU could not be examined";
  if (process.kernel && !process.kernel->stalled && !is_collective_kernel(process.kernel->name)) {
    return "its kernel is still computing";
  }
  if (process.threads.empty()) return "its threads could not be examined";
  for (const auto& thread : process.threads) {
    // These wait for the GPU, for other ranks or for the GIL's holder, all of which are judged by themselves.
    const bool depends = !thread.cuda_call.empty() || torch_collective(thread.stack) || thread.waits_for_gil;
    if (depends || thread.is_blocked()) continue;
    const auto name = name_thread(process, thread);
    return fmt::format("{} {}", name.starts_with("the main") ? "its main thread" : name, describe_activity(thread));
  }
  return std::nullopt;
}

bool waits_for_helpers(const JobProcess& process) {
  return std::ranges::count(process.threads, Activity::waiting_for_process, &ThreadState::activity) > 0;
}

std::vector<std::vector<const JobProcess*>> group_by_place(const std::vector<JobProcess>& processes) {
  std::vector<std::vector<const JobProcess*>> groups;
  std::map<std::string, std::size_t> by_place;
  for (const auto& process : processes) {
    const auto [found, added] = by_place.try_emplace(place_key(process), groups.size());
    if (added) groups.emplace_back();
    groups[found->second].push_back(&process);
  }
  return groups;
}

std::string name_processes(const std::vector<const JobProcess*>& processes) {
  const bool ranked =
      std::ranges::all_of(processes, [](const auto* process) { return process->rank && !process->is_helper; });
  std::vector<std::uint32_t> numbers;
  numbers.reserve(processes.size());
  for (const auto* const process : processes) numbers.push_back(ranked ? process->rank.value_or(0) : process->pid);
  const bool one = numbers.size() == 1;
  return fmt::format("{} {}", ranked ? (one ? "rank" : "ranks") : (one ? "process" : "processes"),
                     list_numbers(std::move(numbers)));
}

std::string name_thread(const JobProcess& process, const ThreadState& thread) {
  if (thread.id == process.pid) return "the main thread";
  return thread.in_callback ? "the driver's callback thread" : fmt::format("thread {}", thread.id);
}

std::string describe_activity(const ThreadState& thread) {
  if (thread.waits_for_gil) return "waits for the GIL";
  if (!thread.cuda_call.empty()) {
    const bool synchronises = contains(thread.cuda_call, "Synchronize");
    return fmt::format("waits in {}{}{}", thread.cuda_call,
                       thread.stream ? (synchronises ? " for " : " on ") + describe_stream(*thread.stream) : "",
                       thread.holds_gil ? ", and holds the GIL" : "");
  }
  if (const auto name = torch_collective(thread.stack)) return fmt::format("waits in {}", *name);
  switch (thread.activity) {
    case Activity::running: return "is running";
    case Activity::sleeping: return "sleeps, or waits with a time limit";
    case Activity::transferring: return "waits for a file or the network";
    case Activity::waiting_for_thread: return "waits for another thread";
    case Activity::waiting_for_process: return "waits for another process";
    case Activity::unknown: break;
  }
  return "may be running or waiting";
}

std::string at_place(const HostStack& stack) {
  const Frame* const frame = user_frame(stack);
  if (frame == nullptr) return "";
  if (!place(*frame).empty()) return " at " + place(*frame);
  return frame->function.empty() ? "" : " in " + sass::short_name(frame->function);
}

std::string capitalised(std::string sentence) {
  if (!sentence.empty()) sentence[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(sentence[0])));
  return sentence;
}

}  // namespace warpsight::processes
