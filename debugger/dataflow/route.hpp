#pragma once

// All the paths from one place of a program to another, as a graph with no cycles.
//
// A path may go round a loop any number of times, but the route keeps only the last iteration. That starts at a node
// which makes unknown whatever the loop changes. So each real path is covered by a path of the route, and what holds on
// all of those is true.

#include <optional>
#include <vector>

#include "debugger/dataflow/program.hpp"

namespace warpsight::dataflow {

struct RouteRequest {
  std::optional<StepId> after;  // It begins by running this step, or else at the program's entry.
  StepId until = 0;             // It ends on arriving here.
  std::vector<StepId> avoided;  // These may be arrived at, but not run.
};

struct RouteNode {
  std::optional<StepId> step;
  std::vector<StepId> loop;         // Where the last iteration of a loop starts: the loop's steps,
  std::vector<Variable> forgotten;  // and what they change.
  std::vector<Edge> edges;          // To later nodes, by their positions.
};

// From the start to the end. Empty if there is no such path.
using Route = std::vector<RouteNode>;

// Throws TooComplex if loops nest too deeply.
Route find_route(const Program& program, const RouteRequest& request);

struct TooComplex {};

}  // namespace warpsight::dataflow
