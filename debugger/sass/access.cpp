#include "debugger/sass/access.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"

namespace warpsight::sass {
namespace {

// Empty for an instruction that does not have exactly one address.
std::optional<Direction> direction_of(const Instruction& instruction) {
  if (instruction.is(Kind::load, Kind::matrix_load)) return Direction::read;
  if (instruction.is(Kind::store, Kind::matrix_store)) return Direction::write;
  if (instruction.is(Kind::atomic, Kind::reduction, Kind::mbarrier)) return Direction::atomic;
  return std::nullopt;
}

// "64", "U8", "F16x2", "BF16x8"
std::optional<std::uint32_t> bytes_of_type(std::string_view type) {
  if (type.starts_with("BF")) type.remove_prefix(1);
  if (type.starts_with('U') || type.starts_with('S') || type.starts_with('F')) type.remove_prefix(1);
  const auto times = type.find('x');
  const auto bits = parse_unsigned(type.substr(0, times));
  const auto count = times == std::string_view::npos ? 1 : parse_unsigned(type.substr(times + 1)).value_or(0);
  if (!bits || *bits < 8 || *bits > 256 || !std::has_single_bit(*bits) || count == 0 || count > 8) return std::nullopt;
  return *bits / 8 * count;
}

std::uint32_t access_bytes(const Instruction& instruction) {
  if (instruction.is(Kind::mbarrier)) return 8;
  if (instruction.is(Kind::matrix_load, Kind::matrix_store)) return 16;
  for (const auto& modifier : instruction.modifiers) {
    if (const auto bytes = bytes_of_type(modifier)) return *bytes;
  }
  return 4;
}

Access access_through(const Instruction& instruction, const Operand& address, MemorySpace space, Direction direction) {
  Access access{.space = space, .direction = direction, .bytes = access_bytes(instruction)};
  access.alignment = *access.bytes;
  access.base = address.reg;
  access.uniform = address.uniform;
  access.offset = address.value;
  access.bank = address.bank;
  const bool may_be_wide = space == MemorySpace::global || space == MemorySpace::generic;
  access.wide = may_be_wide && (instruction.has("E") || address.suffix == "64");
  access.base_is_pair = access.wide && address.suffix != "U32";
  if (address.suffix.starts_with('X')) access.scale = parse_unsigned(address.suffix.substr(1)).value_or(1);
  return access;
}

Guard trailing_predicate(const Instruction& instruction) {
  const auto& last = instruction.operands.back();
  return last.is_predicate() ? Guard{last.reg, last.negated} : Guard{};
}

std::vector<Access> copy_accesses(const Instruction& instruction, const Operand& to, const Operand& from) {
  const bool bulk = !instruction.is(Kind::async_copy);
  const auto side = [&](const Operand& address, std::size_t position, Direction direction) {
    const bool shared =
        !bulk ? position == 0 : position < instruction.modifiers.size() && instruction.modifiers[position] == "S";
    auto access = access_through(instruction, address, shared ? MemorySpace::shared : MemorySpace::global, direction);
    if (bulk) {
      access.bytes.reset();
      access.alignment = 16;
      access.wide = !shared;
    }
    return access;
  };
  auto source = side(from, 1, Direction::read);
  if (!bulk) source.enable = trailing_predicate(instruction);
  source.size_in_low_bits = instruction.has("ZFILL");
  return {side(to, 0, instruction.is(Kind::bulk_reduce) ? Direction::atomic : Direction::write), source};
}

}  // namespace

std::vector<Access> accesses_of(const Instruction& instruction) {
  std::vector<const Operand*> addresses;
  const auto space = instruction.traits.space;
  const bool loads_constant = space == MemorySpace::constant;
  for (const auto& operand : instruction.operands) {
    if (operand.kind == (loads_constant ? Operand::Kind::constant : Operand::Kind::memory))
      addresses.push_back(&operand);
  }
  if (addresses.size() >= 2 && instruction.is(Kind::async_copy, Kind::bulk_copy, Kind::bulk_reduce)) {
    return copy_accesses(instruction, *addresses[0], *addresses[1]);
  }
  const auto direction = direction_of(instruction);
  if (addresses.size() != 1 || !direction) return {};

  auto access = access_through(instruction, *addresses[0], space, *direction);
  if (instruction.is(Kind::load) && (space == MemorySpace::global || space == MemorySpace::generic))
    access.enable = trailing_predicate(instruction);
  if (instruction.is(Kind::matrix_load, Kind::matrix_store)) {
    access.lanes = LaneMask(instruction.has("4") ? ~0U : instruction.has("2") ? 0xffffU : 0xffU);
  }
  const auto first = std::ranges::find_if_not(instruction.operands, &Operand::is_predicate);
  if (first->kind == Operand::Kind::reg && !first->reg.is_fixed()) access.result = first->reg;
  return {access};
}

bool is_tensor_copy(const Instruction& instruction) {
  return instruction.is(Kind::tensor_load, Kind::tensor_store, Kind::tensor_reduce, Kind::tensor_prefetch);
}

}  // namespace warpsight::sass
