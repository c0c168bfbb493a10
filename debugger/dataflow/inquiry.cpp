// Two histories are solved for each lane. One assumes the access, and gives its address or a contradiction. The other
// assumes nothing: it tells whether the access was certain, and checks that a contradiction is not our own mistake.

#include "debugger/dataflow/inquiry.hpp"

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

std::map<LaneId, Finding> find_whether_made(const Inquiry& inquiry, WarpFacts& warp) {
  std::map<LaneId, Finding> findings;
  const auto route = find_route(inquiry.program, {.until = inquiry.stop});
  if (route.empty()) return findings;
  History history(inquiry.program);
  history.follow(route, {inquiry.access_step, inquiry.access, inquiry.not_passed});
  const auto mark = history.value_of(access_mark);
  Solver solver(history, inquiry.program, warp, observed_at(inquiry.stop), {mark});
  for (const auto lane : inquiry.lanes.lanes()) findings[lane] = find_whether_made(solver, mark, lane);
  return findings;
}

LaneMask lanes_that_fit(const Inquiry& inquiry, const History& history, LaneMask lanes, WarpFacts& warp) {
  Solver solver(history, inquiry.program, warp, observed_at(inquiry.stop), {});
  LaneMask fitting;
  for (const auto lane : lanes.lanes()) {
    if (solver.solve(lane)) fitting.add(lane);
  }
  return fitting;
}

// A loop's last turn doesn't show what earlier ones did. There are two ways not to have made the access: by never
// coming to it, or by last coming to it in vain. `history` ends just before the access.
LaneMask lanes_with_no_other_way(const Inquiry& inquiry, History history, LaneMask lanes, WarpFacts& warp) {
  if (const auto around = find_route(inquiry.program, {std::nullopt, inquiry.stop, {inquiry.access_step}});
      !around.empty()) {
    History never(inquiry.program);
    never.follow(around);
    lanes = lanes & ~lanes_that_fit(inquiry, never, lanes, warp);
  }
  if (lanes.empty()) return lanes;
  history.follow(find_route(inquiry.program, {inquiry.access_step, inquiry.stop, {inquiry.access_step}}),
                 {inquiry.access_step, inquiry.access, inquiry.not_passed});
  history.require_not(history.value_of(access_mark));
  return lanes & ~lanes_that_fit(inquiry, history, lanes, warp);
}

// Lanes that have gone other ways may have changed the uniform registers since.
bool uniform_registers_are_own(const Inquiry& inquiry, const History& history, WarpFacts& warp) {
  return inquiry.lanes == warp.warp().valid && (history.went_straight() || inquiry.lanes == warp.launched_lanes());
}

using Solutions = std::map<LaneId, Solver::Solution>;

// One lane's finding that memory has changed speaks against what all have read.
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

// `history` ends just before the access.
std::vector<Attempt> find_addresses(const Inquiry& inquiry, History history, const Route& since, WarpFacts& warp,
                                    LaneMask lanes, LaneMask certain) {
  const auto [address, happens] = history.next_access(inquiry.access_step, inquiry.access);
  history.require(happens);
  history.follow(since);
  Solver solver(history, inquiry.program, warp, observed_at(inquiry.stop), {address});

  Solutions solutions;
  const auto is_open = [&](const Solver::Solution& solution) { return !solver.value(solution, address).is_exact(); };
  for (const auto lane : lanes.lanes()) {
    auto solution = solver.solve(lane);
    if (!solution) continue;
    if (is_open(*solution) && uniform_registers_are_own(inquiry, history, warp)) solver.observe_uniform(*solution);
    if (is_open(*solution)) solver.complete(*solution, address, no_other_lanes);
    if (!is_open(*solution) || solver.split_cases(*solution, address)) solutions.emplace(lane, std::move(*solution));
  }
  const auto other_lanes = [&](LaneId lane) { return solutions.contains(lane) ? &solutions.at(lane) : nullptr; };
  for (auto& [lane, solution] : solutions) solver.complete(solution, address, other_lanes);
  if (std::ranges::any_of(solutions, [&](const auto& entry) { return is_open(entry.second); })) {
    reread_memory(solver, solutions, address, certain);
  }

  std::vector<Attempt> found;
  for (const auto& [lane, solution] : solutions) {
    found.push_back({.lane = lane,
                     .address = solver.value(solution, address),
                     .certain = certain.has(lane),
                     .used_memory = solution.used_memory,
                     .constants = solver.constants_in(solution, address)});
  }
  return found;
}

// Nothing can come between the two but the one way through the access.
bool follows_directly(const Inquiry& inquiry) {
  const auto& steps = inquiry.program.steps();
  const auto between = [&](StepId step) { return step > inquiry.access_step && step <= inquiry.stop; };
  if (!between(inquiry.stop) || steps[inquiry.access_step].effect->accesses[inquiry.access].happens != Terms::one)
    return false;
  for (StepId step = 0; step < steps.size(); ++step) {
    const bool on_the_way = step == inquiry.access_step || (between(step) && step != inquiry.stop);
    if (!on_the_way && std::ranges::any_of(steps[step].edges, between, &Edge::to)) return false;
  }
  return true;
}

}  // namespace

void inquire(const Inquiry& inquiry, WarpFacts& warp, Attempts& attempts) {
  const auto& program = inquiry.program;
  RouteRequest request{inquiry.access_step, inquiry.stop, inquiry.not_passed};
  request.avoided.push_back(inquiry.access_step);
  const auto since = find_route(program, request);
  const auto before = since.empty() ? Route() : find_route(program, {.until = inquiry.access_step});
  if (before.empty()) return;

  auto findings = find_whether_made(inquiry, warp);
  const auto lanes_with = [&](Made made) {
    LaneMask lanes;
    for (const auto lane : inquiry.lanes.lanes()) {
      if (findings[lane].made == made) lanes.add(lane);
    }
    return lanes;
  };
  History history(program);
  history.follow(before);
  auto certain = lanes_with(Made::yes);
  if (const auto open = lanes_with(Made::perhaps); !open.empty())
    certain = certain | lanes_with_no_other_way(inquiry, history, open, warp);
  auto found = find_addresses(inquiry, std::move(history), since, warp, certain | lanes_with(Made::perhaps), certain);

  // For lanes that contradict, what came before the access is left out. If that doesn't help, so is what came after.
  auto lost = certain | lanes_with(Made::unexplained);
  for (const auto& attempt : found) lost = lost & ~LaneMask::only(attempt.lane);
  attempts.unexplained = attempts.unexplained | lost;
  if (!lost.empty()) {
    const auto direct = follows_directly(inquiry) ? lost : LaneMask();
    for (auto& attempt : find_addresses(inquiry, History(program), since, warp, lost, direct)) {
      lost = lost & ~LaneMask::only(attempt.lane);
      found.push_back(std::move(attempt));
    }
    for (const auto lane : lost.lanes()) found.push_back({.lane = lane});
  }

  for (auto& attempt : found) {
    attempt.used_memory |= findings[attempt.lane].used_memory;
    if (program.starts_at_kernel()) attempt.return_addresses = program.return_addresses(inquiry.access_step);
    attempts.list.push_back(std::move(attempt));
  }
}

std::vector<Attempt> possible_attempts(const Inquiry& inquiry, WarpFacts& warp) {
  const auto before = find_route(inquiry.program, {.until = inquiry.access_step});
  if (before.empty()) return {};
  History history(inquiry.program);
  history.follow(before);
  const auto [address, happens] = history.next_access(inquiry.access_step, inquiry.access);
  history.require(happens);
  Solver solver(history, inquiry.program, warp, Observed::nothing, {address});
  std::vector<Attempt> possible;
  for (const auto lane : inquiry.lanes.lanes()) {
    if (const auto solution = solver.solve(lane))
      possible.push_back({.lane = lane, .address = solver.value(*solution, address)});
  }
  return possible;
}

}  // namespace warpsight::dataflow
