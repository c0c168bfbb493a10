#include "debugger/dataflow/route.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "debugger/sass/cycles.hpp"

namespace warpsight::dataflow {
namespace {

constexpr std::size_t deepest_nesting = 48;
constexpr StepId start_node = 0;
constexpr StepId end_node = 1;

class RouteFinder {
 public:
  RouteFinder(const Program& program, const RouteRequest& request) : program_(program) { explore(request); }

  Route find() {
    drop_dead_ends();
    std::vector<std::size_t> all(nodes_.size());
    std::iota(all.begin(), all.end(), 0);
    cut_loops(all, 0);
    drop_dead_ends();
    return nodes_[start_node].edges.empty() ? Route() : in_order();
  }

 private:
  StepId add(RouteNode node) {
    nodes_.push_back(std::move(node));
    return static_cast<StepId>(nodes_.size() - 1);
  }

  void explore(const RouteRequest& request) {
    const auto& steps = program_.steps();
    std::vector<StepId> node_of(steps.size(), start_node);
    std::vector<bool> avoided(steps.size());
    for (const auto step : request.avoided) avoided[step] = true;
    const auto arrive = [&](StepId step) {
      if (node_of[step] != start_node) return node_of[step];
      const auto run = avoided[step] ? add({}) : add({.step = step});
      // The end may be passed any number of times before it is the end.
      if (step != request.until) return node_of[step] = run;
      return node_of[step] = add({.edges = {{end_node, Edge::When::sometimes}, {run, Edge::When::sometimes}}});
    };
    nodes_ = {{.step = request.after}, {}};
    if (!request.after) {
      const auto first = arrive(Program::entry);
      nodes_[start_node].edges = {{first}};
    }
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
      if (!nodes_[at].step) continue;
      auto edges = steps[*nodes_[at].step].edges;
      for (auto& edge : edges) edge.to = arrive(edge.to);
      nodes_[at].edges = std::move(edges);
    }
  }

  void drop_dead_ends() {
    std::vector<std::vector<StepId>> before(nodes_.size());
    for (StepId at = 0; at < nodes_.size(); ++at) {
      for (const auto& edge : nodes_[at].edges) before[edge.to].push_back(at);
    }
    std::vector<char> useful(nodes_.size());
    useful[end_node] = 1;
    for (std::vector<StepId> waiting{end_node}; !waiting.empty();) {
      const auto node = waiting.back();
      waiting.pop_back();
      for (const auto earlier : before[node]) {
        if (std::exchange(useful[earlier], 1) == 0) waiting.push_back(earlier);
      }
    }
    for (auto& node : nodes_) std::erase_if(node.edges, [&](const Edge& edge) { return useful[edge.to] == 0; });
  }

  std::vector<Variable> changed_by(const std::vector<std::size_t>& loop) const {
    std::vector<char> changed(variable_count);
    for (const auto node : loop) {
      if (!nodes_[node].step) continue;
      for (const auto& write : program_.steps()[*nodes_[node].step].effect->writes) changed[write.first] = 1;
    }
    std::vector<Variable> variables;
    for (Variable variable = 0; variable < variable_count; ++variable) {
      if (changed[variable] != 0) variables.push_back(variable);
    }
    return variables;
  }

  // Edges into a loop go to a new node instead, which leads on to each way in. Edges back to those are removed.
  void cut_loops(const std::vector<std::size_t>& members, std::size_t depth) {
    if (depth > deepest_nesting) throw TooComplex{};
    const auto loops = sass::find_cycles(members, [&](std::size_t node) {
      std::vector<std::size_t> successors;
      for (const auto& edge : nodes_[node].edges) successors.push_back(edge.to);
      return successors;
    });
    if (loops.empty()) return;
    const auto old_count = nodes_.size();
    std::vector<StepId> header_of(old_count + loops.size(), start_node);
    for (const auto& loop : loops) {
      const auto header = add({.forgotten = changed_by(loop)});
      for (const auto node : loop) {
        header_of[node] = header;
        if (nodes_[node].step) nodes_[header].loop.push_back(*nodes_[node].step);
      }
    }
    std::vector<char> is_way_in(nodes_.size());
    for (std::size_t node = 0; node < old_count; ++node) {
      for (auto& edge : nodes_[node].edges) {
        const auto header = header_of[edge.to];
        if (header == start_node || header == header_of[node]) continue;
        if (std::exchange(is_way_in[edge.to], 1) == 0) nodes_[header].edges.push_back({edge.to, Edge::When::sometimes});
        edge.to = header;
      }
    }
    for (const auto& loop : loops) {
      for (const auto node : loop)
        std::erase_if(nodes_[node].edges, [&](const Edge& edge) { return is_way_in[edge.to] != 0; });
    }
    for (const auto& loop : loops) cut_loops(loop, depth + 1);
  }

  Route in_order() {
    std::vector<StepId> finished;
    std::vector<char> seen(nodes_.size());
    for (std::vector<std::pair<StepId, std::size_t>> path{{start_node, 0}}; !path.empty();) {
      const auto node = path.back().first;
      const auto edge = path.back().second++;
      if (edge == nodes_[node].edges.size()) {
        finished.push_back(node);
        path.pop_back();
      } else if (const auto to = nodes_[node].edges[edge].to; std::exchange(seen[to], 1) == 0) {
        path.emplace_back(to, 0);
      }
    }
    std::vector<StepId> position(nodes_.size());
    Route route;
    route.reserve(finished.size());
    for (auto node = finished.rbegin(); node != finished.rend(); ++node) {
      position[*node] = static_cast<StepId>(route.size());
      route.push_back(std::move(nodes_[*node]));
    }
    for (auto& node : route) {
      for (auto& edge : node.edges) edge.to = position[edge.to];
    }
    return route;
  }

  const Program& program_;
  std::vector<RouteNode> nodes_;
};

}  // namespace

Route find_route(const Program& program, const RouteRequest& request) { return RouteFinder(program, request).find(); }

}  // namespace warpsight::dataflow
