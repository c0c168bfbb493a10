#include "debugger/dataflow/emulator.hpp"

#include <algorithm>

namespace warpsight::dataflow {
namespace {

EmulatedValue known_or_not(std::optional<std::uint64_t> value, std::uint64_t width = word_bits) {
  return {value ? Bits::exactly(*value) : Bits::part(0, ~width)};
}

}  // namespace

Emulator::Emulator(Environment& environment) : environment_(&environment) {
  registers_.reserve(variable_count);
  for (Variable variable = 0; variable < variable_count; ++variable)
    registers_.push_back(
        known_or_not(variable < access_mark ? environment.initial_value(variable) : std::nullopt, bits_of(variable)));
}

EmulatedValue Emulator::load(LoadKind kind, const EmulatedValue& address) {
  const auto unknown = known_or_not(std::nullopt);
  if (!address.bits.is_exact()) return unknown;
  const auto location = environment_->resolve(kind.space, address.bits.value);
  const bool is_private = location.space == MemorySpace::local;
  if (kind.is_volatile && !is_private) return unknown;
  if (const auto own = stored_.find({location.space, location.address / 4}); own != stored_.end()) {
    if (own->second.epoch != epochs_[location.space]) return unknown;
    auto value = own->second.value;
    const auto shift = location.address % 4 * 8;
    value.bits = Bits::part(value.bits.value >> shift & low_bits(8 * kind.bytes),
                            value.bits.known >> shift | ~low_bits(8 * kind.bytes));
    value.from_memory |= address.from_memory;
    return value;
  }
  const auto read = is_private && epochs_[location.space] != 0 ? std::nullopt : environment_->read(location, kind);
  return read ? EmulatedValue{Bits::exactly(*read), true} : unknown;
}

void Emulator::expire(MemorySpace space) {
  using enum MemorySpace;
  for (const auto each : {global, shared, local, generic}) {
    if (each == space || space == generic) ++epochs_[each];
  }
}

void Emulator::store(const Store& store) {
  if (values_[store.happens].bits.is(0)) return;
  const auto address = values_[store.address].bits;
  if (!address.is_exact()) {
    const auto least = environment_->resolve(store.space, address.least()).space;
    const bool is_in_one_space =
        address.has(~word_bits) && least == environment_->resolve(store.space, address.most()).space;
    return expire(is_in_one_space ? least : store.space);
  }
  const auto location = environment_->resolve(store.space, address.value);
  environment_->wrote(location, store.bytes);
  if (location.space != MemorySpace::local) expire(location.space);
  const bool is_known = store.bytes >= 4 && !store.words.empty() && values_[store.happens].bits.is(1);
  constexpr std::uint32_t widest_plain_store = 32;
  for (std::uint32_t word = 0; word * 4 < std::min(store.bytes, widest_plain_store); ++word) {
    stored_[{location.space, location.address / 4 + word}] = {
        is_known ? values_[store.words[word]] : known_or_not(std::nullopt), epochs_[location.space]};
  }
}

EmulatedValue Emulator::compute(const Node& node) {
  const auto& a = values_[node.operands[0]];
  const auto& b = values_[node.operands[1]];
  const auto& c = values_[node.operands[2]];
  if (node.op == Op::variable) return registers_[node.detail];
  if (node.op == Op::load) return load(LoadKind::unpack(node.detail), a);
  if (node.op == Op::special) return known_or_not(environment_->special(static_cast<Special>(node.detail)));
  if (node.op == Op::select && a.bits.is_exact()) {
    auto chosen = a.bits.is(1) ? b : c;
    chosen.from_memory |= a.from_memory;
    chosen.from_estimate |= a.from_estimate;
    return chosen;
  }
  if (node.op == Op::bank && a.bits.is_exact())
    return {environment_->constant(node.detail, a.bits.value), a.from_memory, a.from_estimate};
  if (is_division_estimate(node, a.maker) && a.bits.is_exact())
    return {known_or_not(estimate_reciprocal(a.bits.value)).bits, a.from_memory, true, node};
  return {evaluate(node, {a.bits, b.bits, c.bits}), a.from_memory || b.from_memory || c.from_memory,
          a.from_estimate || b.from_estimate || c.from_estimate, node};
}

void Emulator::compute_all(const Terms& terms) {
  values_.resize(std::max<std::size_t>(values_.size(), terms.size()));
  values_[Terms::zero] = {Bits::exactly(0)};
  for (Term term = 1; term < terms.size(); ++term) values_[term] = compute(terms[term]);
}

Bits Emulator::step(const Effect& effect) {
  compute_all(effect.terms);
  for (const auto& each : effect.stores) store(each);
  if (effect.synchronizes) {
    for (const auto space : {MemorySpace::global, MemorySpace::shared}) expire(space);
  }
  for (const auto& [variable, term] : effect.writes) registers_[variable] = values_[term];
  return values_[effect.taken].bits;
}

Emulator::Access Emulator::next_access(const Effect& effect, std::size_t position) {
  compute_all(effect.terms);
  const auto [address, happens] = effect.accesses.at(position);
  return {values_[address], values_[happens].bits};
}

std::optional<std::uint32_t> Emulator::value_of(const sass::Operand& operand) const {
  if (operand.kind == sass::Operand::Kind::immediate) return operand.value;
  if (operand.kind != sass::Operand::Kind::reg) return std::nullopt;
  const auto variable = variable_of(operand.reg);
  return variable ? registers_[*variable].bits.exact() : 0;
}

void Emulator::forget(sass::Register reg) {
  if (const auto variable = variable_of(reg)) registers_[*variable] = known_or_not(std::nullopt, bits_of(*variable));
}

}  // namespace warpsight::dataflow
