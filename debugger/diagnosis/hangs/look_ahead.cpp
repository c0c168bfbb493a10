#include "debugger/diagnosis/hangs/look_ahead.hpp"

#include <algorithm>

namespace warpsight::hangs {
namespace {

using dataflow::Bits;

constexpr int most_steps = 20'000;
constexpr int most_visits = 2;  // The first turn may start half-way.
constexpr std::size_t most_calls_followed = 16;

Bits word_or_unknown(std::optional<std::uint64_t> value, std::uint64_t width = dataflow::word_bits) {
  return value ? Bits::exactly(*value) : Bits::part(0, ~width);
}

struct Path {
  PaperThread thread;
  Address pc = 0;
  std::vector<Address> returns;
};

bool has_left(const WaitSite& site, CodePoint point, std::size_t depth) {
  if (site.loop == nullptr || depth > site.loop_depth) return false;
  return depth < site.loop_depth || point.function != site.function_of_loop || !site.loop_holds(point.index);
}

// Runs one instruction, and adds the ways on.
void advance(CodeMap& code, CodePoint point, Path path, std::vector<Path>& pending) {
  const auto& instruction = point.instruction();
  const Address following = instruction.address + sass::instruction_size;
  const auto* const callee = path.returns.size() < most_calls_followed ? code.callee(instruction) : nullptr;
  const bool opaque = instruction.is_call() && callee == nullptr;
  const Bits taken =
      path.thread.run(opaque ? dataflow::effect_of_opaque_call(instruction) : dataflow::effect_of(instruction));
  const bool ends = instruction.opcode == "EXIT" || instruction.opcode == "BPT";
  const bool returns = instruction.opcode == "RET";
  if (!ends && !returns && callee == nullptr && instruction.targets.empty()) {
    path.pc = following;
    pending.push_back(std::move(path));
    return;
  }
  if (!taken.is(1)) pending.push_back({path.thread, following, path.returns});
  if (taken.is(0) || ends) return;
  for (const auto target : instruction.targets) pending.push_back({path.thread, target, path.returns});
  if (callee != nullptr) {
    path.returns.insert(path.returns.begin(), following);
    path.pc = callee->symbol.address;
    pending.push_back(std::move(path));
  } else if (returns && !path.returns.empty()) {
    path.pc = path.returns.front();
    path.returns.erase(path.returns.begin());
    pending.push_back(std::move(path));
  }
}

}  // namespace

// It asks for one lane's registers, where the warp's facts would fetch those of all 32.
PaperThread::PaperThread(dataflow::WarpFacts& warp, LaneId lane) : warp_(&warp), lane_(lane) {
  using namespace dataflow;
  for (Variable which = 0; which < variable_count; ++which)
    variables_.push_back(word_or_unknown(std::nullopt, bits_of(which)));
  const auto registers = warp.snapshot().lane_registers(warp.warp(), lane);
  const auto set_words = [&](Variable first, Variable end, const std::vector<std::uint32_t>& words) {
    for (Variable at = 0; at < words.size() && first + at < end; ++at)
      variables_[first + at] = Bits::exactly(words[at]);
  };
  const auto set_bits = [&](Variable first, std::optional<std::uint32_t> bits) {
    for (Variable at = 0; bits && at < 7; ++at) variables_[first + at] = Bits::exactly(*bits >> at & 1U);
  };
  set_words(0, first_uniform, registers.general.at(number(lane)));
  set_words(first_uniform, first_predicate, registers.uniform);
  set_bits(first_predicate, registers.predicates.at(number(lane)));
  set_bits(first_uniform_predicate, registers.uniform_predicates);
}

Bits PaperThread::load(dataflow::LoadKind kind, Bits address) const {
  if (!address.is_exact() || kind.is_volatile) return word_or_unknown(std::nullopt);
  const auto location = warp_->resolve(kind.space, address.value);
  if (const auto stored = words_.find({location.space, location.address / 4 * 4}); stored != words_.end()) {
    return kind.bytes == 4 ? stored->second : word_or_unknown(std::nullopt);
  }
  return word_or_unknown(warp_->memory(lane_, location, kind.bytes));
}

std::vector<Bits> PaperThread::evaluate(const dataflow::Terms& terms) const {
  using dataflow::Op;
  std::vector<Bits> values(terms.size());
  for (dataflow::Term term = 0; term < terms.size(); ++term) {
    const auto& node = terms[term];
    const dataflow::Operands operands{values[node.operands[0]], values[node.operands[1]], values[node.operands[2]]};
    if (node.op == Op::variable) {
      values[term] = variables_[node.detail];
    } else if (node.op == Op::special) {
      values[term] = word_or_unknown(warp_->special(lane_, static_cast<dataflow::Special>(node.detail)));
    } else if (node.op == Op::bank && operands[0].is_exact()) {
      values[term] = warp_->constant(node.detail, operands[0].value);
    } else if (node.op == Op::load) {
      values[term] = load(dataflow::LoadKind::unpack(node.detail), operands[0]);
    } else {
      values[term] = dataflow::evaluate(node, operands);
    }
  }
  return values;
}

void PaperThread::forget(sass::Register reg) {
  if (const auto which = dataflow::variable_of(reg))
    variables_[*which] = word_or_unknown(std::nullopt, dataflow::bits_of(*which));
}

Bits PaperThread::run(const dataflow::Effect& effect) {
  const auto values = evaluate(effect.terms);
  for (const auto& store : effect.stores) {
    if (values[store.happens].is(0) || !values[store.address].is_exact()) continue;
    const auto location = warp_->resolve(store.space, values[store.address].value);
    for (std::size_t word = 0; word * 4 < std::min(store.bytes, 16U); ++word) {
      const bool known = word < store.words.size() && store.bytes >= 4 && values[store.happens].is(1);
      words_[{location.space, location.address / 4 * 4 + word * 4}] =
          known ? values[store.words[word]] : word_or_unknown(std::nullopt);
    }
  }
  for (const auto& [which, term] : effect.writes) variables_[which] = values[term];
  return values[effect.taken];
}

std::optional<std::uint32_t> PaperThread::value_of(const sass::Operand& operand) const {
  if (operand.kind == sass::Operand::Kind::immediate) return operand.value;
  if (operand.kind != sass::Operand::Kind::reg) return std::nullopt;
  const auto which = dataflow::variable_of(operand.reg);
  return which ? variables_[*which].exact() : 0;
}

std::optional<MemoryLocation> PaperThread::location_of(const sass::Instruction& instruction) const {
  const auto effect = dataflow::effect_of(instruction);
  if (effect.accesses.empty()) return std::nullopt;
  const auto address = evaluate(effect.terms)[effect.accesses.front().address].exact();
  return address ? std::optional(warp_->resolve(sass::accesses_of(instruction).front().space, *address)) : std::nullopt;
}

void look_ahead(CodeMap& code, PaperThread thread, Address pc, std::vector<Address> returns, const WaitSite& site,
                const std::function<bool(CodePoint, const PaperThread&)>& arrive) {
  std::map<std::pair<Address, std::vector<Address>>, int> visits;
  std::vector<Path> pending{{std::move(thread), pc, std::move(returns)}};
  for (int step = 0; step < most_steps && !pending.empty(); ++step) {
    auto path = std::move(pending.back());
    pending.pop_back();
    const auto point = code.point_at(path.pc);
    if (!point || has_left(site, *point, path.returns.size()) || ++visits[{path.pc, path.returns}] > most_visits)
      continue;
    if (arrive(*point, path.thread)) return;
    advance(code, *point, std::move(path), pending);
  }
}

}  // namespace warpsight::hangs
