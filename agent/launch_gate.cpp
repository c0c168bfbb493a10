#include "agent/launch_gate.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <span>

#include "agent/call.hpp"
#include "agent/graphs.hpp"
#include "agent/hash_map.hpp"
#include "agent/originals.hpp"
#include "agent/store.hpp"

extern "C" {
[[gnu::visibility("default")]] warpsight::agent::LaunchGate warpsight_launch_gate;
}

namespace warpsight::agent {
namespace {

LaunchGate& gate = warpsight_launch_gate;

// The kernels of one launch, as positions in gate.kernels.
using GateKernels = std::span<const std::uint16_t>;

struct NodeList {
  std::uint32_t first;
  std::uint32_t count;
};

// The library's lock guards these.
HashMap<std::uint16_t, 65536> gate_positions;  // By the symbol's item, and counting from 1.
HashMap<NodeList, 16384> node_lists;           // By the graph's number.
std::array<std::uint16_t, std::size_t{1} << 20> node_kernels;
std::uint32_t node_kernel_count;
std::array<std::uint64_t, gate_counters> gate_counts;
std::uint64_t counted_generation;

// This one is held across a stop and across calls of the driver, which the library's lock must not be.
pthread_mutex_t gate_mutex = PTHREAD_MUTEX_INITIALIZER;
std::uint64_t watched_generation;
std::uint64_t watched_hash;

// Null once the table is full.
const std::uint16_t* gate_position(ItemId kernel, std::uint16_t& position) {
  const auto symbol = kernel != 0 ? item_at<Kernel>(kernel).symbol : 0;
  if (symbol == 0) return nullptr;
  auto& known = gate_positions[symbol];
  if (known == 0) {
    if (gate.kernel_count == gate.kernels.size()) return nullptr;
    const auto name = bytes_of(symbol);
    gate.kernels[gate.kernel_count] = {reinterpret_cast<std::uint64_t>(name.data()),
                                       static_cast<std::uint32_t>(name.size())};
    known = ++gate.kernel_count;
  }
  position = known - 1;
  return &position;
}

GateKernels kernels_of_graph(std::uint32_t graph) {
  auto& list = node_lists[graph];
  if (list.first == 0) {
    list.first = ++node_kernel_count;
    const auto& log = history().graph_nodes.operations;
    for (const auto& node : std::span(log.entries).first(std::min(log.count, log.entries.size()))) {
      if (node.graph != graph || node.kind != OperationKind::kernel || node_kernel_count >= node_kernels.size())
        continue;
      if (gate_position(node.kernel, node_kernels[node_kernel_count]) == nullptr) continue;
      ++node_kernel_count;
      ++list.count;
    }
  }
  return list.count != 0 ? GateKernels(&node_kernels[list.first], list.count) : GateKernels();
}

// A child of the job inherits the variable, and a debugger may detach. SIGTRAP would end such a process.
bool is_being_debugged() {
  constexpr std::string_view label = "TracerPid:\t";
  std::array<char, 1024> text{};
  const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  const auto size = read(file, text.data(), text.size() - 1);
  close(file);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the label is a literal
  const char* const line = size > 0 ? std::strstr(text.data(), label.data()) : nullptr;
  return line != nullptr && line[label.size()] != '0';
}

void call_debugger(const GateEvent& event) {
  if (!is_being_debugged()) {
    gate.orders = {.generation = gate.orders.generation};
    return;
  }
  gate.event = event;
  std::raise(SIGTRAP);
  gate.event.reason = GateReason::none;
}

// False during a capture, which waiting would break.
bool finish_work() {
  static const auto synchronize = reinterpret_cast<int (*)()>(find_in_driver("cuCtxSynchronize"));
  return !is_any_capture_open() && synchronize != nullptr && synchronize() == success;
}

bool is_watching() { return gate.orders.watched[0].bytes != 0; }

// Returns whether the watched memory differs from the last time.
bool watched_memory_changed() {
  static const auto copy =
      reinterpret_cast<int (*)(void*, std::uint64_t, std::size_t)>(find_in_driver("cuMemcpyDtoH_v2"));
  static std::array<char, largest_gate_range> bytes;
  std::uint64_t hash = 0;
  for (const auto& range : gate.orders.watched) {
    const auto size = std::min(range.bytes, bytes.size());
    if (size != 0 && copy(bytes.data(), range.address, size) == success) hash = mix(hash, {bytes.data(), size});
  }
  const bool changed = hash != watched_hash;
  watched_hash = hash;
  return changed;
}

bool needs_matching(GateKernels kernels) {
  return std::ranges::any_of(kernels, [](std::uint16_t position) {
    const auto& kernel = gate.kernels[position];
    return kernel.is_matched == 0 && std::ranges::any_of(gate.orders.counters, [&](const GateCounter& counter) {
             const std::string_view symbol(as_pointer<const char>(kernel.symbol), kernel.symbol_bytes);
             return counter.counting == Counting::matching_kernels &&
                    symbol.find(counter.needle.data()) != std::string_view::npos;
           });
  });
}

// Needs the lock.
GateEvent count_launch(std::uint64_t number, GateKernels kernels) {
  const auto add_runs = [](const GateKernel& kernel, std::uint64_t runs) {
    for (std::size_t at = 0; kernel.matches >> at != 0; ++at) gate_counts[at] += (kernel.matches >> at & 1) * runs;
  };
  if (counted_generation != gate.orders.generation) {
    counted_generation = gate.orders.generation;
    gate_counts = {};
    for (const auto& kernel : std::span(gate.kernels).first(gate.kernel_count)) add_runs(kernel, kernel.runs);
  }
  GateEvent event{GateReason::before_launch, number, 0, gate_counts};
  for (const auto position : kernels) {
    ++gate.kernels[position].runs;
    add_runs(gate.kernels[position], 1);
  }
  for (std::size_t at = 0; at < gate_counters; ++at) {
    const auto& counter = gate.orders.counters[at];
    if (counter.counting == Counting::off) continue;
    if (counter.counting == Counting::launches) event.counts[at] = number - 1;
    const auto before = event.counts[at];
    const auto after = counter.counting == Counting::launches ? number : gate_counts[at];
    if (counter.target == 0 ? after > before : before < counter.target && counter.target <= after)
      event.reached |= 1U << at;
  }
  return event;
}

bool is_first_and_announced() {
  static std::atomic<bool> was_asked;
  if (was_asked.load(std::memory_order_relaxed) || was_asked.exchange(true)) return false;
  const char* const wanted = std::getenv(gate_variable);
  return wanted != nullptr && wanted[0] == '1';
}

void before_launch(std::uint64_t number, ItemId kernel, std::uint32_t graph) {
  std::uint16_t position = 0;
  GateKernels kernels;
  const bool announces = is_first_and_announced();
  {
    const Lock lock;
    if (graph != 0) kernels = kernels_of_graph(graph);
    if (graph == 0 && gate_position(kernel, position) != nullptr) kernels = {&position, 1};
    if (gate.orders.generation == 0 && !announces) {
      for (const auto each : kernels) ++gate.kernels[each].runs;
      return;
    }
  }
  pthread_mutex_lock(&gate_mutex);
  if (announces || needs_matching(kernels)) call_debugger({GateReason::needs_orders, number});
  if (is_watching() && finish_work()) {
    const bool changed = watched_memory_changed();
    if (watched_generation != gate.orders.generation) {
      call_debugger({GateReason::watch_began, number});
      watched_generation = gate.orders.generation;
    } else if (changed) {
      call_debugger({GateReason::changed_before_launch, number});
    }
  }
  const auto event = [&] {
    const Lock lock;
    return count_launch(number, kernels);
  }();
  if (event.reached != 0 || number == gate.orders.stop_before) {
    finish_work();
    call_debugger(event);
  }
  pthread_mutex_unlock(&gate_mutex);
}

void after_launch(std::uint64_t number) {
  if (number != gate.orders.stop_after && !is_watching()) return;
  pthread_mutex_lock(&gate_mutex);
  if (finish_work() && is_watching() && watched_generation == gate.orders.generation && watched_memory_changed())
    call_debugger({GateReason::changed_by_launch, number});
  if (number == gate.orders.stop_after) call_debugger({GateReason::after_launch, number});
  pthread_mutex_unlock(&gate_mutex);
}

}  // namespace

int pass_through_gate(Intercepted& call, std::uint64_t number, ItemId kernel, std::uint32_t graph) {
  before_launch(number, kernel, graph);
  const int result = call.pass_on();
  after_launch(number);
  return result;
}

}  // namespace warpsight::agent
