#include "debugger/dataflow/replay.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "debugger/dataflow/aliasing.hpp"
#include "debugger/dataflow/emulator.hpp"

namespace warpsight::dataflow {
namespace {

constexpr std::size_t most_replayed_steps = 200'000;  // For each lane.

// What is known of the paths to one stop. The lanes that are there share it.
class PathsToStop {
 public:
  PathsToStop(const Program& program, StepId stop)
      : program_(program), stop_(stop), before_(program.steps_before(stop)) {}

  StepId stop() const { return stop_; }
  bool leads_to_stop(StepId step) const { return step == stop_ || before_[step] != 0; }

  // Whether a lane at the stop can go on to the instruction, and come back.
  bool may_run_again(Address pc) const {
    const auto after = program_.steps_after({stop_});
    return std::ranges::any_of(program_.steps_at(pc),
                               [&](StepId step) { return after[step] != 0 && before_[step] != 0; });
  }

  // Applies the rule in aliasing.hpp to every path from the load to the stop. The path that the replay takes is not
  // enough, since a stale value could lead it round the very store that made the value stale.
  bool may_have_changed(StepId load, MemoryLocation location, WarpFacts& warp) {
    const auto& aliasing = program_.aliasing(warp);
    const auto& [stores, synchronizes] = events_after(load);
    return std::ranges::any_of(stores, [&](StepId store) { return aliasing.may_write(store, load, location); }) ||
           (synchronizes && aliasing.others_may_write(load, location));
  }

 private:
  struct Events {
    std::vector<StepId> stores;
    bool synchronizes = false;
  };

  const Events& events_after(StepId load) {
    const auto [known, is_new] = events_.try_emplace(load, Events{{}, stop_ == Program::exit});
    if (!is_new) return known->second;
    const auto after = program_.steps_after({load});
    for (StepId step = 0; step < after.size(); ++step) {
      if (after[step] == 0 || before_[step] == 0) continue;
      const auto& effect = *program_.steps()[step].effect;
      if (!effect.stores.empty()) known->second.stores.push_back(step);
      known->second.synchronizes |= effect.synchronizes;
    }
    return known->second;
  }

  const Program& program_;
  StepId stop_;
  std::vector<char> before_;
  std::map<StepId, Events> events_;
};

class LaneReplayer : private LaneEnvironment {
 public:
  enum class End { at_stop, unknown_branch, contradiction, overwrote_input, too_long };

  LaneReplayer(const ReplayRequest& request, WarpFacts& warp, LaneId lane, PathsToStop& paths)
      : LaneEnvironment(warp, lane), request_(request), paths_(paths), emulator_(*this) {}

  End run(LaneReplay& replay) {
    replay.is_complete = true;
    const auto end = run_until(replay, [&] { return matches_registers(); });
    replay.is_complete &= end == End::at_stop && (!paths_.may_run_again(request_.pc) || differs_next_time());
    return end;
  }

 private:
  // `is_last` is asked at each arrival at the stop.
  template <class Test>
  End run_until(LaneReplay& replay, Test is_last) {
    for (std::size_t count = 0; count < most_replayed_steps; ++count) {
      if (step_ == paths_.stop() && is_last()) return End::at_stop;
      if (step_ == Program::exit || !paths_.leads_to_stop(step_)) return End::contradiction;
      const auto& step = request_.program.steps()[step_];
      if (step.instruction != nullptr && step.instruction->address == request_.pc) record(*step.effect, replay);
      const auto next = next_step(step, emulator_.step(*step.effect));
      if (overwrote_input_) return End::overwrote_input;
      if (!next) return End::unknown_branch;
      step_ = *next;
    }
    return End::too_long;
  }

  // Registers that can't be compared may be all that tells this iteration from a later one. One more shows whether they
  // are.
  bool differs_next_time() {
    LaneReplay not_made;
    int arrivals = 0;
    const auto end = run_until(not_made, [&] { return ++arrivals == 2; });
    return end == End::contradiction || (end == End::at_stop && shares_uniform_registers() && !matches_registers());
  }

  bool shares_uniform_registers() const { return warp_.warp().active == warp_.launched_lanes(); }

  // A launch without clusters has rank 0.
  std::optional<std::uint32_t> special(Special which) override {
    const auto value = LaneEnvironment::special(which);
    return which == Special::cluster_rank ? value.value_or(0) : value;
  }

  // The stack has been reused since, so local memory is known only from the lane's own stores.
  std::optional<std::uint64_t> read(MemoryLocation location, LoadKind kind) override {
    const auto value = location.space == MemorySpace::local ? std::nullopt : warp_.memory(lane_, location, kind.bytes);
    if (!value || (!kind.is_read_only && paths_.may_have_changed(step_, location, warp_))) return std::nullopt;
    if (location.space == MemorySpace::global) words_read_.insert(location.address / 4);
    return value;
  }

  // Two pointers that were taken for different arrays may turn out to be one.
  void wrote(MemoryLocation location, std::uint32_t bytes) override {
    const auto word = words_read_.lower_bound(location.address / 4);
    overwrote_input_ |=
        location.space == MemorySpace::global && word != words_read_.end() && *word * 4 < location.address + bytes;
  }

  // A lane in a loop passes the place of its stop many times. The registers tell which time is the last.
  bool matches_registers() {
    for (Variable variable = 0; step_ != Program::exit && variable < first_uniform_predicate; ++variable) {
      const auto& value = emulator_.value_of(variable);
      if (!value.bits.is_exact() || value.from_estimate || request_.program.is_paired_carry(variable)) continue;
      if (is_uniform(variable) && !shares_uniform_registers()) continue;
      if (warp_.value_of(lane_, variable).value_or(value.bits.value) != value.bits.value) return false;
    }
    return true;
  }

  void record(const Effect& effect, LaneReplay& replay) {
    const auto [address, happens] = emulator_.next_access(effect, request_.access);
    if (happens.is(1) && address.bits.is_exact()) {
      replay.accesses.push_back({address.bits.value, address.from_memory, &request_.program.return_addresses(step_)});
    } else if (!happens.is(0)) {
      replay.is_complete = false;
    }
  }

  // Where the condition isn't known, there may still be only one way that leads to the stop.
  std::optional<StepId> next_step(const Step& step, Bits taken) const {
    // Both ways from a test for divergence do the same.
    if (step.edges.size() > 1 && step.instruction != nullptr &&
        (step.instruction->has("DIV") || step.instruction->has("CONV")))
      taken = Bits::exactly(0);
    std::optional<StepId> next;
    for (const auto& [to, when] : step.edges) {
      if ((when == Edge::When::taken && taken.is(0)) || (when == Edge::When::not_taken && taken.is(1))) continue;
      if (next && paths_.leads_to_stop(*next) && paths_.leads_to_stop(to)) return std::nullopt;
      if (!next || paths_.leads_to_stop(to)) next = to;
    }
    return next;
  }

  const ReplayRequest& request_;
  PathsToStop& paths_;
  Emulator emulator_;
  StepId step_ = Program::entry;
  std::set<Address> words_read_;
  bool overwrote_input_ = false;
};

}  // namespace

std::vector<LaneReplay> replay_lanes(const ReplayRequest& request, WarpFacts& warp) {
  using enum LaneReplayer::End;
  std::map<StepId, PathsToStop> paths;
  std::vector<LaneReplay> replays;
  for (const auto& [lane, stop] : request.stops) {
    auto& replay = replays.emplace_back(LaneReplay{.lane = lane});
    if (!stop) continue;
    const auto end =
        LaneReplayer(request, warp, lane, paths.try_emplace(*stop, request.program, *stop).first->second).run(replay);
    if (end == too_long || end == overwrote_input) return {};
    // A lane that can't end up as it is now was replayed from wrong values.
    if (end == contradiction) replay.accesses.clear();
  }
  return replays;
}

}  // namespace warpsight::dataflow
