#include "agent/graphs.hpp"

#include <algorithm>
#include <atomic>

#include "agent/handlers.hpp"
#include "agent/hash_map.hpp"
#include "agent/launch_gate.hpp"
#include "agent/store.hpp"
#include "agent/streams.hpp"

namespace warpsight::agent {
namespace {

std::atomic<int> open_captures;
HashMap<Graph, 256> captures;
HashMap<Graph, 16384> graphs;           // Executable ones too.
HashMap<std::uint64_t, 16384> replays;  // By the graph's number.

Graph& numbered(Graph& graph) {
  static std::uint32_t count;
  if (graph.number == 0) graph.number = ++count;
  return graph;
}

// The driver copies a child graph into its parent, and so does this.
void copy_nodes(Graph child, Graph& parent) {
  auto& nodes = history().graph_nodes.operations;
  const auto end = nodes.count;
  for (auto index = end - std::min(end, nodes.entries.size()); index < end; ++index) {
    auto node = nodes.entries[index % nodes.entries.size()];
    if (node.graph != child.number) continue;
    node.graph = parent.number;
    node.number = ++parent.kernels;
    append(nodes, node);
  }
}

}  // namespace

bool is_any_capture_open() { return open_captures.load(std::memory_order_relaxed) > 0; }
Graph& graph_of_capture(std::uint64_t capture) { return numbered(captures[capture]); }
Graph& graph_of_handle(Handle graph) { return numbered(graphs[graph | 1]); }

int on_begin_capture(Intercepted& call) {
  const int result = call.pass_on();
  if (result != success) return result;
  ++open_captures;
  if (call.name() != "cuStreamBeginCaptureToGraph") return result;
  const auto capture = destination_of(call).capture;
  const Lock lock;
  if (capture != 0) captures[capture] = graph_of_handle(call[1]);
  return result;
}

int on_end_capture(Intercepted& call) {
  const auto capture = destination_of(call).capture;
  const int result = call.pass_on();
  // A capture that has failed stays in the count, which only costs a question to the driver at each launch.
  if (result != success || capture == 0) return result;
  --open_captures;
  const Lock lock;
  if (call[1] != 0) graphs[load<Handle>(call[1]) | 1] = graph_of_capture(capture);
  return result;
}

int on_create_graph(Intercepted& call) {
  const int result = call.pass_on();
  const Lock lock;
  if (result == success) graphs[load<Handle>(call[0]) | 1] = {};
  return result;
}

// cuGraphAddChildGraphNode(node, graph, dependencies, count, child)
int on_add_child_graph(Intercepted& call) {
  const int result = call.pass_on();
  const Lock lock;
  if (result != success) return result;
  const auto child = graph_of_handle(call[4]);
  copy_nodes(child, graph_of_handle(call[1]));
  return result;
}

int on_derive_from_graph(Intercepted& call) {
  const int result = on_blocking_call(call);
  const auto context = destination_of(call).context;
  std::size_t nodes = 0;
  if (result == success && driver().nodes_of != nullptr) driver().nodes_of(call[1], nullptr, &nodes);
  const Lock lock;
  // A node gets the id of its grid now, and keeps it in every replay.
  allow_for_driver_grids(context, nodes + 1);
  if (result == success) graphs[load<Handle>(call[0]) | 1] = graph_of_handle(call[1]);
  return result;
}

int on_update_graph(Intercepted& call) {
  const int result = call.pass_on();
  const Lock lock;
  if (result == success) graphs[call[0] | 1] = graph_of_handle(call[1]);
  return result;
}

int on_graph_launch(Intercepted& call) {
  const auto destination = destination_of(call);
  if (destination.capture != 0) return call.pass_on();
  CallRecord record(call);
  Operation* entry = nullptr;
  std::uint64_t time = 0;
  std::uint64_t number = 0;
  std::uint32_t graph = 0;
  {
    const Lock lock;
    auto operation = begin_operation(OperationKind::graph, record, destination, call.stacks(Purpose::launch));
    graph = operation.graph = graph_of_handle(call[0]).number;
    number = operation.number = ++history().header.launches;
    operation.ordinal = ++replays[operation.graph];
    entry = &log_queued(operation, destination);
    time = entry->time;
  }
  const int result = pass_through_gate(call, number, 0, graph);
  const Lock lock;
  set_result(*entry, time, result);
  return record.end(result);
}

}  // namespace warpsight::agent
