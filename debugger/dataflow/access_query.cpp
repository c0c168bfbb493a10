// Two symbolic executions are solved for each lane. One assumes the access, and gives its address or a contradiction.
// The other assumes nothing: it tells whether the access was certain, and checks that a contradiction is not our own
// mistake.

#include "debugger/dataflow/access_query.hpp"

#include <algorithm>
#include <map>

#include "debugger/dataflow/solver.hpp"

namespace warpsight::dataflow {
namespace {

enum class Made { no, perhaps, yes, unexplained };

struct Finding {
  Made made = Made::unexplained;
  bool used_memory = false;
};

Observed observed_at(StepId stop) { return stop == Program::exit ? Observed::nothing : Observed::registers; }

const Solver::Solution* no_other_lanes(LaneId /*lane*/) { return nullptr; }

Finding find_whether_made(Solver& solver, Term mark, LaneId lane) {
  auto solution = solver.solve(lane);
  if (!solution) return {};
  const auto decided = [&] { return solver.value(*solution, mark).is_exact(); };
  if (!decided()) {
    auto without = *solution;
    if (!solver.assume(without, mark, Bits::exactly(0))) return {Made::yes};
    if (!solver.split_cases(*solution, mark)) return {};
    solver.complete(*solution, mark, no_other_lanes);
  }
  if (!decided()) solver.reread(*solution, mark);
  return {!decided()                            ? Made::perhaps
          : solver.value(*solution, mark).is(1) ? Made::yes
                                                : Made::no,
          solution->used_memory};
}

std::map<LaneId, Finding> find_whether_made(const AccessQuery& query, WarpFacts& warp) {
  std::map<LaneId, Finding> findings;
  const auto route = find_route(query.program, {.until = query.stop});
  if (route.empty()) return findings;
  SymbolicExecution execution(query.program);
  execution.follow(route, {query.access_step, query.access, query.not_passed});
  const auto mark = execution.value_of(access_mark);
  Solver solver(execution, query.program, warp, observed_at(query.stop), {mark});
  for (const auto lane : query.lanes.lanes()) findings[lane] = find_whether_made(solver, mark, lane);
  return findings;
}

LaneMask lanes_that_fit(const AccessQuery& query, const SymbolicExecution& execution, LaneMask lanes, WarpFacts& warp) {
  Solver solver(execution, query.program, warp, observed_at(query.stop), {});
  LaneMask fitting;
  for (const auto lane : lanes.lanes()) {
    if (solver.solve(lane)) fitting.add(lane);
  }
  return fitting;
}

// A loop's last iteration doesn't show what earlier ones did. There are two ways not to have made the access: by never
// coming to it, or by last coming to it with its guard false. `execution` ends just before the access.
LaneMask lanes_with_no_other_way(const AccessQuery& query, SymbolicExecution execution, LaneMask lanes,
                                 WarpFacts& warp) {
  if (const auto around = find_route(query.program, {std::nullopt, query.stop, {query.access_step}}); !around.empty()) {
    SymbolicExecution never(query.program);
    never.follow(around);
    lanes = lanes & ~lanes_that_fit(query, never, lanes, warp);
  }
  if (lanes.empty()) return lanes;
  execution.follow(find_route(query.program, {query.access_step, query.stop, {query.access_step}}),
                   {query.access_step, query.access, query.not_passed});
  execution.require_not(execution.value_of(access_mark));
  return lanes & ~lanes_that_fit(query, execution, lanes, warp);
}

// Lanes that have gone other ways may have changed the uniform registers since.
bool uniform_registers_are_own(const AccessQuery& query, const SymbolicExecution& execution, WarpFacts& warp) {
  return query.lanes == warp.warp().valid && (execution.went_straight() || query.lanes == warp.launched_lanes());
}

using Solutions = std::map<LaneId, Solver::Solution>;

// If memory contradicts one lane's registers then it has changed, and no lane may use it.
void reread_memory(Solver& solver, Solutions& solutions, Term address, LaneMask certain) {
  auto tried = solutions;
  const auto other_lanes = [&](LaneId lane) { return tried.contains(lane) ? &tried.at(lane) : nullptr; };
  for (int round = 0; round < 2; ++round) {
    for (auto& [lane, solution] : tried) {
      if (!solver.reread(solution, address, true) && certain.has(lane)) return;
    }
    for (auto& [lane, solution] : tried) solver.complete(solution, address, other_lanes);
  }
  for (auto& [lane, solution] : solutions) {
    if (solver.value(solution, address) != solver.value(tried.at(lane), address)) solution = std::move(tried.at(lane));
  }
}

// `execution` ends just before the access.
std::vector<LaneAccess> find_addresses(const AccessQuery& query, SymbolicExecution execution, const Route& since,
                                       WarpFacts& warp, LaneMask lanes, LaneMask certain) {
  const auto [address, happens] = execution.next_access(query.access_step, query.access);
  execution.require(happens);
  execution.follow(since);
  Solver solver(execution, query.program, warp, observed_at(query.stop), {address});

  Solutions solutions;
  const auto is_open = [&](const Solver::Solution& solution) { return !solver.value(solution, address).is_exact(); };
  for (const auto lane : lanes.lanes()) {
    auto solution = solver.solve(lane);
    if (!solution) continue;
    if (is_open(*solution) && uniform_registers_are_own(query, execution, warp)) solver.observe_uniform(*solution);
    if (is_open(*solution)) solver.complete(*solution, address, no_other_lanes);
    if (!is_open(*solution) || solver.split_cases(*solution, address)) solutions.emplace(lane, std::move(*solution));
  }
  const auto other_lanes = [&](LaneId lane) { return solutions.contains(lane) ? &solutions.at(lane) : nullptr; };
  for (auto& [lane, solution] : solutions) solver.complete(solution, address, other_lanes);
  if (std::ranges::any_of(solutions, [&](const auto& entry) { return is_open(entry.second); })) {
    reread_memory(solver, solutions, address, certain);
  }

  std::vector<LaneAccess> found;
  for (const auto& [lane, solution] : solutions) {
    found.push_back({.lane = lane,
                     .address = solver.value(solution, address),
                     .certain = certain.has(lane),
                     .used_memory = solution.used_memory,
                     .constants = solver.constants_in(solution, address)});
  }
  return found;
}

// Whether the only way to the stop is straight through the access.
bool follows_directly(const AccessQuery& query) {
  const auto& steps = query.program.steps();
  const auto between = [&](StepId step) { return step > query.access_step && step <= query.stop; };
  if (!between(query.stop) || steps[query.access_step].effect->accesses[query.access].happens != Terms::one)
    return false;
  for (StepId step = 0; step < steps.size(); ++step) {
    const bool on_the_way = step == query.access_step || (between(step) && step != query.stop);
    if (!on_the_way && std::ranges::any_of(steps[step].edges, between, &Edge::to)) return false;
  }
  return true;
}

}  // namespace

void solve_access(const AccessQuery& query, WarpFacts& warp, AccessTrace& trace) {
  const auto& program = query.program;
  RouteRequest request{query.access_step, query.stop, query.not_passed};
  request.avoided.push_back(query.access_step);
  const auto since = find_route(program, request);
  const auto before = since.empty() ? Route() : find_route(program, {.until = query.access_step});
  if (before.empty()) return;

  auto findings = find_whether_made(query, warp);
  const auto lanes_with = [&](Made made) {
    LaneMask lanes;
    for (const auto lane : query.lanes.lanes()) {
      if (findings[lane].made == made) lanes.add(lane);
    }
    return lanes;
  };
  SymbolicExecution execution(program);
  execution.follow(before);
  auto certain = lanes_with(Made::yes);
  if (const auto open = lanes_with(Made::perhaps); !open.empty())
    certain = certain | lanes_with_no_other_way(query, execution, open, warp);
  auto found = find_addresses(query, std::move(execution), since, warp, certain | lanes_with(Made::perhaps), certain);

  // For lanes that contradict, what came before the access is left out. If that doesn't help, so is what came after.
  auto lost = certain | lanes_with(Made::unexplained);
  for (const auto& executed : found) lost = lost & ~LaneMask::only(executed.lane);
  trace.unexplained = trace.unexplained | lost;
  if (!lost.empty()) {
    const auto direct = follows_directly(query) ? lost : LaneMask();
    for (auto& executed : find_addresses(query, SymbolicExecution(program), since, warp, lost, direct)) {
      lost = lost & ~LaneMask::only(executed.lane);
      found.push_back(std::move(executed));
    }
    for (const auto lane : lost.lanes()) found.push_back({.lane = lane});
  }

  for (auto& executed : found) {
    executed.used_memory |= findings[executed.lane].used_memory;
    if (program.starts_at_kernel()) executed.return_addresses = program.return_addresses(query.access_step);
    trace.accesses.push_back(std::move(executed));
  }
}

std::vector<LaneAccess> possible_accesses(const AccessQuery& query, WarpFacts& warp) {
  const auto before = find_route(query.program, {.until = query.access_step});
  if (before.empty()) return {};
  SymbolicExecution execution(query.program);
  execution.follow(before);
  const auto [address, happens] = execution.next_access(query.access_step, query.access);
  execution.require(happens);
  Solver solver(execution, query.program, warp, Observed::nothing, {address});
  std::vector<LaneAccess> possible;
  for (const auto lane : query.lanes.lanes()) {
    if (const auto solution = solver.solve(lane))
      possible.push_back({.lane = lane, .address = solver.value(*solution, address)});
  }
  return possible;
}

}  // namespace warpsight::dataflow
