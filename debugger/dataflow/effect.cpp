#include "debugger/dataflow/effect.hpp"

#include <algorithm>
#include <array>

#include "debugger/dataflow/lifter.hpp"

namespace warpsight::dataflow {
namespace {

constexpr std::array<Variable, saved_per_call> kept_by_callees{1,  2,  16, 17, 18, 19, 22, 23,
                                                               24, 25, 26, 27, 28, 29, 30, 31};

// The compiler follows the ABI in calls between sections. Within a section it allocates registers freely.
bool keeps_to_abi(const sass::Instruction& call) { return call.has("ABS"); }

// The uniform datapath's opcodes mean the same as those without their U.
Lift find_semantics(std::string_view opcode) {
  static const auto table = [] {
    auto all = integer_semantics();
    all.merge(logic_semantics());
    all.merge(float_semantics());
    return all;
  }();
  const auto found = table.find(opcode.substr(opcode.starts_with('U') ? 1 : 0));
  return found == table.end() ? nullptr : found->second;
}

void lift_load(Lifter& lifter, const sass::Access& access, Value address) {
  const auto bytes = *access.bytes;
  lifter.understood &= bytes <= 16 && access.enable.always() && lifter.skip_predicates(0) == 0;
  // The indexed forms of LDC let the offset choose the bank.
  if (access.space == MemorySpace::constant) lifter.allow("U8 S8 U16 S16 64 128");
  lifter.understood &= access.space != MemorySpace::constant || access.bank;
  if (!lifter.understood || !access.result) return;
  const LoadKind kind{access.space, static_cast<std::uint8_t>(std::min(bytes, 4U)),
                      lifter.has("STRONG") || lifter.has("MMIO"), lifter.has("CONSTANT")};
  for (std::uint32_t done = 0; done < bytes; done += 4) {
    auto value = access.space == MemorySpace::constant ? lifter.leaf(Op::bank, *access.bank, (address + done) & ~3ULL)
                                                       : lifter.leaf(Op::load, kind.packed(), address + done);
    if (bytes < 4 && access.space == MemorySpace::constant) value = value.apply(Op::shift_right, (address & 3) << 3);
    if (bytes < 4)
      value = lifter.has("S8") || lifter.has("S16") ? value.extended(8 * bytes).low() : value & low_bits(8 * bytes);
    lifter.write(access.result->plus(static_cast<int>(done / 4)), value);
  }
}

Store lift_store(Lifter& lifter, const sass::Access& access, AccessTerms terms) {
  constexpr std::uint32_t most_bulk_bytes = 256 << 10;
  Store store{access.space, access.bytes.value_or(most_bulk_bytes), terms.address, terms.happens, {}};
  const auto& instruction = lifter.instruction;
  const auto& data = instruction.operands.back();
  const bool is_plain = instruction.is(sass::Kind::store) && store.bytes <= 16;
  for (std::uint32_t done = 0; is_plain && data.is(sass::RegisterFile::general) && done < store.bytes; done += 4) {
    store.words.push_back(lifter.read(data.reg.plus(static_cast<int>(done / 4))).term);
  }
  return store;
}

void write_somewhere(Effect& effect, MemorySpace space) {
  effect.stores.push_back({space, 1, effect.terms.unknown(all_bits), effect.terms.unknown(1), {}});
}

// False if it uses no memory.
bool lift_memory(Lifter& lifter, Effect& effect, Value guard) {
  const auto accesses = accesses_of(lifter.instruction);
  for (const auto& access : accesses) {
    const auto address = lifter.address(access);
    effect.accesses.push_back(
        {address.term, access.enable.always() ? guard.term : (guard & lifter.read(access.enable)).term});
    if (access.direction != sass::Direction::read)
      effect.stores.push_back(lift_store(lifter, access, effect.accesses.back()));
    if (lifter.instruction.is(sass::Kind::load)) {
      lift_load(lifter, access, address);
    } else {
      lifter.understood = false;
    }
  }
  // These write memory too, at addresses that we don't decode.
  using enum sass::Kind;
  const auto& instruction = lifter.instruction;
  if (instruction.is(tensor_load, tensor_store, tensor_reduce, remote_store))
    write_somewhere(effect, instruction.is(tensor_load) ? MemorySpace::shared : instruction.traits.space);
  return !accesses.empty();
}

// A branch may also have a predicate as an operand, or depend on the other lanes.
Value lift_taken(Lifter& lifter, Value guard) {
  const auto& instruction = lifter.instruction;
  if (instruction.has("DIV") || instruction.has("CONV") || instruction.has("ANY") || instruction.has("ALL") ||
      (instruction.has("U") && !instruction.guard.always())) {
    return lifter.unknown(1);
  }
  return !instruction.operands.empty() && instruction.operands[0].is_predicate() ? guard & lifter.predicate(0) : guard;
}

void write_unknown(Effect& effect, Variable variable) {
  effect.writes.emplace_back(variable, effect.terms.unknown(bits_of(variable)));
}

void write_unknown_results(const sass::Instruction& instruction, Effect& effect) {
  effect.writes.clear();
  const auto written = written_registers(instruction);
  for (Variable variable = 0; !written && variable < access_mark; ++variable) write_unknown(effect, variable);
  for (const auto reg : written.value_or(std::vector<sass::Register>())) {
    if (const auto variable = variable_of(reg)) write_unknown(effect, *variable);
  }
}

void apply_guard(Lifter& lifter, Effect& effect, Value guard) {
  // A -G build is full of moves from a register to itself, which must not count as changing it.
  std::erase_if(effect.writes, [&](const auto& write) {
    const auto& node = effect.terms[write.second];
    return guard.term == Terms::zero || (node.op == Op::variable && node.detail == write.first);
  });
  if (guard.term == Terms::one) return;
  for (auto& [variable, term] : effect.writes) term = guard.then({&effect.terms, term}, lifter.variable(variable)).term;
}

}  // namespace

std::optional<Variable> variable_of(sass::Register reg) {
  constexpr std::array<Variable, 5> starts{0, first_uniform, first_predicate, first_uniform_predicate, access_mark};
  const auto file = static_cast<std::size_t>(reg.file);
  const Variable variable = starts[file] + reg.index;
  return reg.is_fixed() || variable >= starts[file + 1] ? std::nullopt : std::optional(variable);
}

bool is_uniform(Variable variable) {
  return (variable >= first_uniform && variable < first_predicate) ||
         (variable >= first_uniform_predicate && variable < access_mark);
}

std::uint64_t bits_of(Variable variable) {
  return variable >= first_predicate && variable < first_saved ? 1 : word_bits;
}

std::uint64_t LoadKind::packed() const {
  return static_cast<std::uint64_t>(space) << 16 | bytes << 8 | (is_read_only ? 2 : 0) | (is_volatile ? 1 : 0);
}

LoadKind LoadKind::unpack(std::uint64_t detail) {
  return {static_cast<MemorySpace>(detail >> 16), static_cast<std::uint8_t>(detail >> 8), (detail & 1) != 0,
          (detail & 2) != 0};
}

Effect effect_of(const sass::Instruction& instruction) {
  Effect effect;
  Lifter lifter(instruction, effect);
  const auto guard = lifter.read(instruction.guard);
  const auto lift = find_semantics(instruction.opcode);
  if (lift != nullptr) lift(lifter);
  const bool known = lift != nullptr || lift_floating(lifter) || lift_memory(lifter, effect, guard);
  if (!known || !lifter.understood) write_unknown_results(instruction, effect);
  apply_guard(lifter, effect, guard);
  if (!known) effect.taken = lift_taken(lifter, guard).term;
  using enum sass::Kind;
  effect.synchronizes =
      instruction.is(block_barrier, cluster_wait, warp_sync, mbarrier, fence) || (!known && instruction.is(unknown));
  return effect;
}

bool calls_the_driver(const sass::Instruction& call) {
  const auto* const target = call.target();
  return target != nullptr && (target->text == "vprintf" || target->text == "__assertfail" ||
                               target->text == "malloc" || target->text == "free");
}

Effect effect_of_opaque_call(const sass::Instruction& call) {
  Effect effect;
  Lifter lifter(call, effect);
  for (Variable variable = 0; variable < access_mark; ++variable) {
    const bool kept = variable == 1 || (keeps_to_abi(call) && std::ranges::count(kept_by_callees, variable) != 0);
    if (!kept) write_unknown(effect, variable);
  }
  apply_guard(lifter, effect, lift_taken(lifter, lifter.read(call.guard)));
  effect.synchronizes = !calls_the_driver(call);
  if (effect.synchronizes) write_somewhere(effect, MemorySpace::generic);
  return effect;
}

Effect effect_of_entering(const sass::Instruction& call, std::size_t depth) {
  auto effect = effect_of(call);
  Lifter lifter(call, effect);
  for (std::size_t at = 0; keeps_to_abi(call) && at < saved_per_call; ++at) {
    effect.writes.emplace_back(first_saved + depth * saved_per_call + at, lifter.variable(kept_by_callees[at]).term);
  }
  return effect;
}

Effect effect_of_returning(const sass::Instruction& call, std::size_t depth) {
  Effect effect;
  Lifter lifter(call, effect);
  for (std::size_t at = 0; keeps_to_abi(call) && at < saved_per_call; ++at) {
    effect.writes.emplace_back(kept_by_callees[at], lifter.variable(first_saved + depth * saved_per_call + at).term);
  }
  return effect;
}

}  // namespace warpsight::dataflow
