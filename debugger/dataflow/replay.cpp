#include "debugger/dataflow/replay.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>

namespace warpsight::dataflow {
namespace {

constexpr std::size_t most_replayed_steps = 200'000;  // For each lane.

struct Replayed {
  Bits bits;
  Address source = 0;  // Of a word in global memory that it was computed from, if any. Such a value may be stale.
};

constexpr Address from_estimate = 1;

class LaneReplay {
 public:
  LaneReplay(const Replay& replay, WarpFacts& warp, LaneId lane, StepId stop)
      : replay_(replay), warp_(warp), lane_(lane), stop_(stop), registers_(variable_count) {
    for (Variable variable = 0; variable < variable_count; ++variable)
      registers_[variable].bits = Bits::part(0, ~bits_of(variable));
  }

  std::size_t arrivals = 0;  // At the instruction, up to the bad one.
  bool ran_too_long = false;

  std::optional<LaneAccess> run(std::size_t most_arrivals) {
    std::optional<StepId> step = Program::entry;
    for (std::size_t count = 0; step && count < most_replayed_steps; ++count) {
      if (*step == stop_ && has_stopped()) return bad_;
      if (*step == Program::exit || (!bad_ && arrivals > most_arrivals)) return std::nullopt;
      step = execute(*step);
    }
    ran_too_long = step.has_value();
    return std::nullopt;
  }

 private:
  // Until a bad address is found every register must agree. After it those from memory need not, as it may have
  // changed.
  bool has_stopped() {
    for (Variable variable = 0; stop_ != Program::exit && variable < first_uniform_predicate; ++variable) {
      const auto& [bits, source] = registers_[variable];
      if (!bits.is_exact() || replay_.program.is_paired_carry(variable) ||
          (source != 0 && (bad_ || source == from_estimate)))
        continue;
      if (is_uniform(variable) && warp_.warp().active != warp_.launched_lanes()) continue;
      if (warp_.value_of(lane_, variable).value_or(bits.value) != bits.value) return false;
    }
    return true;
  }

  Replayed load(const Node& node, const Replayed& address) {
    const auto kind = LoadKind::unpack(node.detail);
    const Replayed nothing{evaluate(node, {})};
    if (!address.bits.is_exact()) return nothing;
    const auto location = warp_.resolve(kind.space, address.bits.value);
    if (const auto own = written_.find({location.space, location.address / 4}); own != written_.end()) {
      return kind.bytes == 4 && location.space == MemorySpace::local ? own->second : nothing;
    }
    // Shared memory is written over and over.
    const auto value = location.space == MemorySpace::global && !kind.is_volatile
                           ? warp_.memory(lane_, location, kind.bytes)
                           : std::nullopt;
    return value ? Replayed{Bits::exactly(*value), location.address} : nothing;
  }

  Replayed compute(const Node& node) {
    const auto& a = values_[node.operands[0]];
    const auto& b = values_[node.operands[1]];
    const auto& c = values_[node.operands[2]];
    std::optional<std::uint32_t> input;
    if (node.op == Op::variable) return registers_[node.detail];
    if (node.op == Op::load) return load(node, a);
    if (node.op == Op::special) input = warp_.special(lane_, static_cast<Special>(node.detail));
    if (node.op == Op::bank && a.bits.is_exact()) return {warp_.constant(node.detail, a.bits.value), a.source};
    // A launch with no cluster has rank 0. Were that wrong, the registers would not match in the end.
    if (node.op == Op::special && !input && static_cast<Special>(node.detail) == Special::cluster_rank) input = 0;
    if (node.op == Op::estimate && a.bits.is_exact() && a.bits.value != 0) {
      const auto divisor = std::bit_cast<float>(static_cast<std::uint32_t>(a.bits.value));
      return {Bits::exactly(std::bit_cast<std::uint32_t>(1 / divisor)), std::max(a.source, from_estimate)};
    }
    return {input ? Bits::exactly(*input) : evaluate(node, {a.bits, b.bits, c.bits}),
            std::max({a.source, b.source, c.source})};
  }

  void store(const Store& store) {
    const auto address = values_[store.address].bits.exact();
    if (values_[store.happens].bits.is(0)) return;
    if (!address) {
      if (store.space == MemorySpace::local || store.space == MemorySpace::generic) {
        std::erase_if(written_, [](const auto& entry) { return entry.first.first == MemorySpace::local; });
      }
      return;
    }
    const auto location = warp_.resolve(store.space, *address);
    // What was read as the bad index is this lane's own later doing.
    if (location.space == MemorySpace::global && bad_source_ > from_estimate &&
        bad_source_ - location.address < store.bytes)
      bad_.reset();
    const bool whole = store.bytes >= 4 && !store.words.empty() && values_[store.happens].bits.is(1);
    for (std::uint32_t word = 0; location.space != MemorySpace::shared && word * 4 < std::min(store.bytes, 32U);
         ++word) {
      written_[{location.space, location.address / 4 + word}] =
          whole ? values_[store.words[word]] : Replayed{Bits::part(0, ~word_bits)};
    }
  }

  void watch(StepId step, const AccessTerms& access) {
    ++arrivals;
    const auto& address = values_[access.address];
    if (!values_[access.happens].bits.is(1) || !address.bits.is_exact() || !replay_.is_bad(address.bits.value)) return;
    bad_source_ = address.source;
    bad_ = {lane_, address.bits, true, false, address.source > from_estimate, replay_.program.return_addresses(step),
            {}};
  }

  // Empty where the way on isn't known.
  std::optional<StepId> execute(StepId at) {
    const auto& step = replay_.program.steps()[at];
    const auto& effect = *step.effect;
    values_.resize(std::max<std::size_t>(values_.size(), effect.terms.size()));
    values_[Terms::zero] = {Bits::exactly(0)};
    for (Term term = 1; term < effect.terms.size(); ++term) values_[term] = compute(effect.terms[term]);
    if (!bad_ && step.instruction != nullptr && step.instruction->address == replay_.pc)
      watch(at, effect.accesses.at(replay_.access));
    for (const auto& each : effect.stores) store(each);
    for (const auto& [variable, term] : effect.writes) registers_[variable] = values_[term];

    // Both ways from a test for divergence do the same.
    const bool tests_divergence =
        step.instruction != nullptr && (step.instruction->has("DIV") || step.instruction->has("CONV"));
    const auto taken = tests_divergence ? Bits::exactly(0) : values_[effect.taken].bits;
    for (const auto& edge : step.edges) {
      if (edge.when == Edge::When::always || (edge.when == Edge::When::taken && taken.is(1)) ||
          (edge.when == Edge::When::not_taken && taken.is(0))) {
        return edge.to;
      }
    }
    return std::nullopt;
  }

  const Replay& replay_;
  WarpFacts& warp_;
  LaneId lane_;
  StepId stop_;
  std::vector<Replayed> registers_;
  std::vector<Replayed> values_;
  std::map<std::pair<MemorySpace, Address>, Replayed> written_;  // By word.
  std::optional<LaneAccess> bad_;
  Address bad_source_ = 0;
};

}  // namespace

std::vector<LaneAccess> first_bad_accesses(const Replay& replay, WarpFacts& warp) {
  std::vector<LaneAccess> first;
  auto fewest = std::numeric_limits<std::size_t>::max();
  for (const auto& [lane, stop] : replay.stops) {
    LaneReplay run(replay, warp, lane, stop);
    auto executed = run.run(fewest);
    if (run.ran_too_long) return {};
    if (!executed || run.arrivals > fewest) continue;
    if (run.arrivals < fewest) first.clear();
    fewest = run.arrivals;
    first.push_back(std::move(*executed));
  }
  return first;
}

}  // namespace warpsight::dataflow
