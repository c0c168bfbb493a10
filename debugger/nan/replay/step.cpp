#include "debugger/nan/replay/step.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::nan {

std::uint32_t ReplayWarp::live() const {
  std::uint32_t mask = 0;
  for (std::uint32_t at = 0; at < lanes_per_warp; ++at) mask |= lanes[at].wait != Lane::Wait::exited ? 1U << at : 0;
  return mask;
}

Step::Step(Cluster& whole, Block& its_block, ReplayWarp& its_warp, CodePlace at, Decoded& what)
    : cluster(whole), block(its_block), warp(its_warp), place(at), instruction(at.instruction()), decoded(what) {}

void Step::give_up(std::string_view what_is_wrong) const {
  fail("{} at '{}'{}", what_is_wrong, instruction.text,
       cluster.first_unknown.empty() ? ""
                                     : fmt::format(", after the result of '{}' was unknown", cluster.first_unknown));
}

void Step::note_unknown() const {
  if (cluster.first_unknown.empty()) cluster.first_unknown = instruction.text;
}

const sass::Operand& Step::operand(std::size_t position) const {
  if (position >= instruction.operands.size()) give_up("an operand is missing");
  return instruction.operands[position];
}

Cell& Step::variable(dataflow::Variable which) const {
  return warp.lanes[dataflow::is_uniform(which) ? 0 : lane_number].variables[which];
}

Cell Step::read(sass::Register reg) const {
  if (reg.is_fixed()) return {reg.is_predicate() ? 1U : 0U};
  const auto which = dataflow::variable_of(reg);
  return which ? variable(*which) : unknown_cell;
}

Cell Step::read(const Operand& source, int word) {
  switch (source.kind) {
    case Operand::Kind::reg: return read(source.reg.plus(word));
    case Operand::Kind::immediate: return {static_cast<std::uint32_t>(source.value >> (32 * word))};
    case Operand::Kind::real:
      // nvdisasm doesn't print a NaN's payload. This one is also the upper word of a double's.
      if (contains(source.text, "NAN")) return {source.text.starts_with('-') ? 0xfff80000 : 0x7ff80000};
      return {static_cast<std::uint32_t>(from_double(dataflow::FloatSource{source}.value(0), f32))};
    case Operand::Kind::constant: {
      const std::uint32_t offset = read(source.reg).bits + read(source.uniform).bits + source.value + 4L * word;
      if (!source.bank || !read(source.reg).known || !read(source.uniform).known) return unknown_cell;
      return load({MemorySpace::constant, offset, *source.bank}, offset % 4 == 0 ? 4 : 2);
    }
    default: return unknown_cell;
  }
}

std::uint32_t Step::known_bits(const Operand& source) {
  const auto cell = read(source);
  if (!cell.known) give_up("an operand is unknown");
  return cell.bits;
}

Address Step::known_address(sass::Register reg, bool is_pair) const {
  const auto low = read(reg);
  const auto high = is_pair ? read(reg.plus(1)) : Cell{};
  if (!low.known || !high.known) give_up("an address is unknown");
  return Address{high.bits} << 32 | low.bits;
}

std::optional<bool> Step::holds(sass::Guard guard) const {
  const auto cell = read(guard.predicate);
  return cell.known ? std::optional((cell.bits != 0) != guard.negated) : std::nullopt;
}

std::optional<bool> Step::predicate(const Operand& source) const {
  return source.is_predicate() ? holds({source.reg, source.negated}) : std::nullopt;
}

void Step::write(sass::Register reg, Cell value) {
  if (const auto which = dataflow::variable_of(reg)) write(*which, value);
}

void Step::write_unknown_results() {
  const auto written = written_registers(instruction);
  if (!written) give_up("the instruction is unknown");
  if (!written->empty()) note_unknown();
  for (const auto reg : *written) write(reg, unknown_cell);
}

void Step::commit() {
  for (const auto& [number, which, value] : writes_) {
    lane_number = number;
    variable(which) = value;
  }
  writes_.clear();
}

}  // namespace warpsight::nan
