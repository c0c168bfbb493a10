#include "debugger/dataflow/aliasing.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace warpsight::dataflow {
namespace {

constexpr std::size_t most_pointers = 60;  // Any further ones share the next bit.
constexpr std::uint64_t any_pointer = low_bits(most_pointers + 1);
constexpr std::uint64_t in_shared = std::uint64_t{1} << 61;
constexpr std::uint64_t in_stack = std::uint64_t{1} << 62;
constexpr std::uint64_t untraced = std::uint64_t{1} << 63;  // A number, or a pointer that came from memory.

// A pointer plus a number is still that pointer.
std::uint64_t combined(std::uint64_t a, std::uint64_t b) { return ((a | b) & ~untraced) | (a & b & untraced); }

std::uint64_t in_space(MemorySpace space, std::uint64_t arrays) {
  if (space == MemorySpace::shared) return in_shared;
  if (space == MemorySpace::local) return in_stack;
  return space == MemorySpace::generic ? arrays : arrays & ~(in_shared | in_stack);
}

}  // namespace

struct Aliasing::Value {
  Arrays arrays = untraced;
  std::optional<std::uint64_t> number;  // A -G build reads its parameters through an offset in a register.

  bool operator==(const Value&) const = default;
};

// Only the upper word of a pointer is followed, since the lower one also goes into tests of alignment.
Aliasing::Arrays Aliasing::array_of_constant(std::uint32_t bank, std::uint64_t offset, WarpFacts& warp) {
  if (offset % 8 != 4) return untraced;
  const auto low = warp.constant(bank, offset - 4).exact();
  const auto high = warp.constant(bank, offset).exact();
  if (!low || !high || !looks_like_a_pointer(*high << 32 | *low)) return untraced;
  const auto pointer = *high << 32 | *low;
  const auto space = warp.resolve(MemorySpace::generic, pointer).space;
  if (space == MemorySpace::shared || space == MemorySpace::local) return in_space(space, 0);
  const auto position = static_cast<std::size_t>(std::ranges::find(pointers_, pointer) - pointers_.begin());
  if (position == pointers_.size()) pointers_.push_back(pointer);
  return Arrays{1} << std::min(position, most_pointers);
}

Aliasing::Value Aliasing::compute(const Node& node, const std::vector<Value>& values, const State& state,
                                  WarpFacts& warp) {
  const auto& a = values[node.operands[0]];
  const auto& b = values[node.operands[1]];
  const auto& c = values[node.operands[2]];
  switch (node.op) {
    case Op::constant: return {untraced, node.detail};
    case Op::variable: return state[node.detail];
    case Op::bank:
      return {a.number           ? array_of_constant(node.detail, *a.number, warp)
              : node.detail == 0 ? any_pointer | untraced
                                 : untraced,
              {}};
    case Op::special:
      return {static_cast<Special>(node.detail) == Special::shared_window_high ? in_shared : untraced, {}};
    case Op::shuffle: return {a.arrays, {}};
    case Op::select: return {b.arrays | c.arrays, {}};
    case Op::unknown:
    case Op::load:
    case Op::estimate:
    case Op::equal:
    case Op::less:
    case Op::native: return {};
    default:
      // What is scaled is an index, however much it looks like a pointer.
      return {combined(a.arrays, b.arrays) | (scales(node, b.number) ? untraced : 0),
              a.number && b.number ? evaluate(node, {Bits::exactly(*a.number), Bits::exactly(*b.number), {}}).exact()
                                   : std::nullopt};
  }
}

void Aliasing::run(StepId step, State& state, WarpFacts& warp) {
  const auto& effect = *program_.steps()[step].effect;
  std::vector<Value> values(effect.terms.size());
  for (Term term = 0; term < effect.terms.size(); ++term)
    values[term] = compute(effect.terms[term], values, state, warp);

  for (std::size_t at = 0; at < effect.accesses.size(); ++at) {
    accessed_[step].resize(effect.accesses.size());
    accessed_[step][at] |= values[effect.accesses[at].address].arrays;
  }
  for (const auto& store : effect.stores) {
    const auto arrays = values[store.address].arrays;
    // A tensor map or a hidden callee may write any array.
    written_[step] |= in_space(store.space, effect.terms[store.address].op == Op::unknown ? all_bits : arrays);
    for (const auto word : store.words) escaped_ |= values[word].arrays;
  }
  for (const auto& [variable, term] : effect.writes) {
    constexpr Variable stack_pointer = 1;
    if (bits_of(variable) != 1) state[variable] = variable == stack_pointer ? Value{in_stack, {}} : values[term];
  }
}

Aliasing::Aliasing(const Program& program, WarpFacts& warp) : program_(program) {
  // States are kept only where a branch leads. Each is merged with what arrives until nothing changes.
  std::map<StepId, State> states{{Program::entry, State(variable_count)}};
  std::set<StepId> pending{Program::entry};
  const auto arrive = [&](StepId step, const State& state) {
    const auto [known, is_new] = states.try_emplace(step, state);
    if (is_new) pending.insert(step);
    for (Variable variable = 0; !is_new && variable < variable_count; ++variable) {
      auto& old = known->second[variable];
      if (old == state[variable]) continue;
      const Value merged{old.arrays | state[variable].arrays,
                         old.number == state[variable].number ? old.number : std::nullopt};
      if (merged != old) pending.insert(step);
      old = merged;
    }
  };
  while (!pending.empty()) {
    auto step = pending.extract(pending.begin()).value();
    for (auto state = states.at(step);; ++step) {
      run(step, state, warp);
      const auto& edges = program.steps()[step].edges;
      if (edges.size() == 1 && edges[0].to == step + 1 && !states.contains(step + 1)) continue;
      for (const auto& edge : edges) arrive(edge.to, state);
      break;
    }
  }

  std::vector<StepId> synchronizing;
  for (StepId step = 0; step < program.steps().size(); ++step) {
    if (program.steps()[step].effect->synchronizes) synchronizing.push_back(step);
  }
  const auto after = program.steps_after(std::move(synchronizing));
  for (const auto& [step, arrays] : written_) written_after_synchronizing_ |= after[step] != 0 ? arrays : 0;
  if (program.has_hidden_calls() || !program.starts_at_kernel()) escaped_ = written_after_synchronizing_ = all_bits;
}

Aliasing::Arrays Aliasing::widened(Arrays arrays) const {
  return (arrays & untraced) != 0 ? arrays | escaped_ : arrays;
}

// Two parameters may be views of one array, so the nearest pointer below the address counts too.
Aliasing::Arrays Aliasing::arrays_holding(StepId load, MemoryLocation location) const {
  const auto found = accessed_.find(load);
  auto arrays = widened(found == accessed_.end() ? all_bits : found->second.back());
  const auto nearest =
      std::ranges::min_element(pointers_, {}, [&](Address pointer) { return location.address - pointer; });
  if (nearest != pointers_.end() && *nearest <= location.address)
    arrays |= Arrays{1} << std::min<std::size_t>(nearest - pointers_.begin(), most_pointers);
  return in_space(location.space, arrays);
}

bool Aliasing::may_write(StepId step, StepId load, MemoryLocation location) const {
  const auto written = written_.find(step);
  return written != written_.end() && (widened(written->second) & arrays_holding(load, location)) != 0;
}

bool Aliasing::others_may_write(StepId load, MemoryLocation location) const {
  return location.space != MemorySpace::local &&
         (widened(written_after_synchronizing_) & arrays_holding(load, location)) != 0;
}

bool Aliasing::may_point_into(StepId step, std::size_t access, MemorySpace space) const {
  const auto found = accessed_.find(step);
  return found != accessed_.end() && (widened(found->second.at(access)) & in_space(space, all_bits)) != 0;
}

std::vector<Address> Aliasing::bases_of(StepId step, std::size_t access) const {
  std::vector<Address> bases;
  const auto found = accessed_.find(step);
  if (found == accessed_.end() || (found->second.at(access) & ~low_bits(most_pointers)) != 0) return bases;
  for (std::size_t at = 0; at < std::min(pointers_.size(), most_pointers); ++at) {
    if ((found->second[access] >> at & 1) != 0) bases.push_back(pointers_[at]);
  }
  return bases;
}

}  // namespace warpsight::dataflow
