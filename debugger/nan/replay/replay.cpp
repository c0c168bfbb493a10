// The order in which lanes and warps run.

#include "debugger/nan/replay/replay.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/tasks.hpp"
#include "debugger/nan/replay/step.hpp"

namespace warpsight::nan {
namespace {

constexpr int steps_per_turn = 1024;
// A warp that polls a barrier gives up its turn after a few instructions.
constexpr int longest_poll = 12;
constexpr int most_idle_rounds = 200;
constexpr int rounds_after_store = 16;

Decoded& decode(Cluster& cluster, CodePlace place) {
  const auto [entry, is_new] = cluster.decoded.try_emplace(place);
  auto& it = entry->second;
  if (!is_new) return it;
  auto unguarded = place.instruction();
  unguarded.guard = {};
  it = {nullptr, dataflow::effect_of(unguarded), dataflow::float_instruction(unguarded),
        dataflow::matrix_instruction(unguarded), accesses_of(unguarded)};
  for (const auto find : {control_executor, memory_executor, copy_executor, lane_executor}) {
    if (it.execute == nullptr) it.execute = find(unguarded);
  }
  if (it.execute == nullptr) it.execute = it.floating ? execute_floating : it.matrix ? execute_matrix : execute_integer;
  return it;
}

// The first register that a helper computes with is its operand.
void note_helper_operand(Step& step) {
  const auto& operands = step.instruction.operands;
  if (operands.size() < 3 || step.instruction.is(sass::Kind::move) || step.has("MOV")) return;
  const auto source = std::find_if(operands.begin() + 1, operands.end(), [](const auto& it) {
    return it.is(sass::RegisterFile::general) && !it.reg.is_fixed();
  });
  if (source == operands.end()) return;
  step.lane().helper_operands = {Step::number_in(step.read(*source), f32)};
  step.lane().awaits_helper_operand = false;
}

// The lane that is furthest behind goes first, which is how diverged lanes come together again. Null if all wait.
const Lane* next_lane(const ReplayWarp& warp) {
  const auto order = [](const Lane& lane) {
    return std::pair(-static_cast<std::ptrdiff_t>(lane.calls.size()), lane.place.index);
  };
  const Lane* first = nullptr;
  for (const auto& lane : warp.lanes) {
    if (lane.wait == Lane::Wait::none && (first == nullptr || order(lane) < order(*first))) first = &lane;
  }
  return first;
}

void advance(Cluster& cluster, Block& block, ReplayWarp& warp, CodePlace place) {
  if (place.index >= place.function->instructions.size())
    fail("the replay runs off the end of {}", place.function->symbol.name());
  Step step(cluster, block, warp, place, decode(cluster, place));
  const auto& guard = step.instruction.guard;
  const bool branches = step.instruction.is(sass::Kind::branch) && !guard.always();
  std::uint32_t undecided = 0;
  for (step.lane_number = 0; step.lane_number < lanes_per_warp; ++step.lane_number) {
    auto& lane = step.lane();
    if (lane.wait != Lane::Wait::none || lane.place != place) continue;
    ++lane.place.index;
    const auto holds = step.holds(guard);
    (holds ? step.active : undecided) |= holds != false ? 1U << step.lane_number : 0;
    if (branches)
      lane.branched_on = guard.predicate.is_uniform() ? std::nullopt : lane.compared[guard.predicate.index % 8];
    if (lane.awaits_helper_operand) note_helper_operand(step);
  }
  if (undecided != 0 && step.decoded.execute != execute_floating && step.decoded.execute != execute_integer)
    step.give_up("the way taken is unknown");
  if (step.active != 0) {
    step.lane_number = std::countr_zero(step.active);
    step.decoded.execute(step);
  }
  step.active = undecided;
  if (undecided != 0) step.for_each_lane([&] { step.write_unknown_results(); });
  step.commit();
}

// Lets lanes that yielded try again, and those go on that waited for the cluster.
void release_between_turns(const Cluster& cluster, ReplayWarp& warp) {
  const auto has_arrived = [&](const Block& block) {
    return std::ranges::all_of(block.warps, [&](const ReplayWarp& other) {
      return other.cluster_arrivals >= warp.cluster_arrivals || other.live() == 0;
    });
  };
  const bool complete = std::ranges::count(warp.lanes, Lane::Wait::cluster, &Lane::wait) > 0 &&
                        std::ranges::all_of(cluster.blocks, has_arrived);
  for (auto& lane : warp.lanes) {
    if (lane.wait == Lane::Wait::yielded || (lane.wait == Lane::Wait::cluster && complete))
      lane.wait = Lane::Wait::none;
  }
}

// Gives the number of instructions that it ran.
int take_turn(Cluster& cluster, Block& block, ReplayWarp& warp) {
  release_between_turns(cluster, warp);
  int steps = 0;
  try {
    for (const Lane* lane = nullptr; steps < steps_per_turn && (lane = next_lane(warp)) != nullptr; ++steps)
      advance(cluster, block, warp, lane->place);
  } catch (const Error& error) {
    // The store may not depend on this warp: one that fetches the next tile's number runs ahead of the others.
    if (cluster.first_failure.empty()) cluster.first_failure = error.what();
    for (auto& lane : warp.lanes) lane.wait = lane.wait == Lane::Wait::exited ? lane.wait : Lane::Wait::held;
  }
  give_way();
  return steps;
}

void make_blocks(Cluster& cluster) {
  const auto& request = cluster.request;
  const auto& size = request.cluster;
  const CodePlace entry{&cluster.code.function(*request.kernel), 0};
  const auto threads = volume(request.threads);
  if (threads == 0 || threads > 1024 || volume(size) == 0 || volume(size) > 16 ||
      !within(request.thread, request.threads))
    fail("the launch's shape is impossible");
  for (std::uint32_t rank = 0; rank < volume(size); ++rank) {
    const auto within = from_linear<BlockIndex>(rank, size);
    auto& block = cluster.blocks.emplace_back();
    block.rank = rank;
    block.index = {request.block.x / size.x * size.x + within.x, request.block.y / size.y * size.y + within.y,
                   request.block.z / size.z * size.z + within.z};
    block.warps.resize((threads + lanes_per_warp - 1) / lanes_per_warp);
    for (std::uint32_t at = 0; at < block.warps.size() * lanes_per_warp; ++at) {
      auto& lane = block.warps[at / lanes_per_warp].lanes[at % lanes_per_warp];
      lane.place = entry;
      lane.wait = at < threads ? Lane::Wait::none : Lane::Wait::exited;
      lane.thread = from_linear<ThreadIndex>(at, request.threads);
      lane.variables.resize(dataflow::access_mark);
    }
  }
}

// Gives each warp a turn, and returns the length of the longest.
int take_turns(Cluster& cluster) {
  int longest = 0;
  for (auto& block : cluster.blocks) {
    for (auto& warp : block.warps) longest = std::max(longest, take_turn(cluster, block, warp));
  }
  return longest;
}

bool has_live_warps(const Cluster& cluster) {
  return std::ranges::any_of(cluster.blocks,
                             [](const Block& block) { return std::ranges::any_of(block.warps, &ReplayWarp::live); });
}

}  // namespace

Replayed replay(ModuleCode& code, const ReplayRequest& request) {
  Cluster cluster{code, request};
  make_blocks(cluster);
  const auto own_thread = linear(request.thread, request.threads);
  const auto& own_warp =
      std::ranges::find(cluster.blocks, request.block, &Block::index)->warps[own_thread / lanes_per_warp];
  const auto is_unfinished = [&] {
    return cluster.has_stored_nan ? cluster.staged_at && has_live_warps(cluster)
                                  : own_warp.lanes[own_thread % lanes_per_warp].wait != Lane::Wait::exited;
  };
  const auto deadline = Clock::now() + request.limit;
  for (int idle_rounds = 0; is_unfinished();) {
    if (Clock::now() > deadline) fail("a replay of the block takes too long");
    if (idle_rounds == most_idle_rounds)
      throw Error(cluster.first_failure.empty() ? "the block's warps come to wait for each other in a replay"
                                                : cluster.first_failure);
    idle_rounds = take_turns(cluster) <= longest_poll ? idle_rounds + 1 : 0;
  }
  if (!cluster.has_stored) fail("a replay of the block doesn't come to this store");
  // The other threads of the block ran on while this one was held, and may have overwritten what it read.
  for (int round = 0;
       request.location.space == MemorySpace::global && round < rounds_after_store && take_turns(cluster) > 0;)
    ++round;
  return std::move(cluster.outcome);
}

}  // namespace warpsight::nan
