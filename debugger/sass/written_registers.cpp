// Where in doubt this names too many registers: that loses a fact, while too few would give a false one.

#include <algorithm>

#include "base/text.hpp"
#include "debugger/sass/access.hpp"

namespace warpsight::sass {
namespace {

int width_by_type(const Instruction& instruction) {
  if (const auto accesses = accesses_of(instruction); !accesses.empty()) return (accesses[0].bytes.value_or(4) + 3) / 4;

  // A conversion names the type that it makes, and the one that it takes.
  if (instruction.is(Kind::convert_to_float)) return instruction.has("F64") ? 2 : 1;
  if (instruction.is(Kind::convert_to_integer)) return instruction.has("S64") || instruction.has("U64") ? 2 : 1;
  if (instruction.is(Kind::convert_float) && !instruction.modifiers.empty() && instruction.modifiers[0] == "F32")
    return 1;
  const bool pair =
      std::ranges::any_of(instruction.modifiers, [](auto& it) { return it == "WIDE" || it.ends_with("64"); });
  return pair ? 2 : 1;
}

// "64x128x16" leaves each thread of a warpgroup at most half of the middle number.
int matrix_width(const Instruction& instruction) {
  for (const auto& modifier : instruction.modifiers) {
    const auto shape = split(modifier, 'x');
    if (shape.size() == 3)
      return static_cast<int>(std::min<std::uint64_t>(parse_unsigned(shape[1]).value_or(256), 256) / 2);
  }
  return 128;
}

// The shape is tcgen05.ld's: "16dp128bit" fills two registers and "16dp256bit" four, and "x8" repeats that.
int tensor_memory_width(const Instruction& instruction) {
  std::uint64_t width = instruction.has("16dp256bit") ? 4 : instruction.has("16dp128bit") ? 2 : 1;
  for (const auto& modifier : instruction.modifiers) {
    if (modifier.starts_with('x'))
      width *= std::min<std::uint64_t>(parse_unsigned(modifier.substr(1)).value_or(128), 128);
    width = std::min<std::uint64_t>(width, 128);
  }
  return static_cast<int>(width);
}

int result_width(const Instruction& instruction, Results results) {
  switch (results) {
    case Results::word: return 1;
    case Results::double_matrix: return 8;
    case Results::tensor_memory: return tensor_memory_width(instruction);
    case Results::by_type: return width_by_type(instruction);
    case Results::pair: return instruction.has("32") ? 1 : 2;
    case Results::matrix: return matrix_width(instruction);
    case Results::quad:
    case Results::texture: return 4;
    default: return 0;
  }
}

}  // namespace

std::optional<std::vector<Register>> written_registers(const Instruction& instruction) {
  std::vector<Register> written;
  if (instruction.is(Kind::unknown)) return std::nullopt;
  const auto results = instruction.traits.results;
  if (results == Results::all_predicates) {
    const bool is_uniform = !instruction.operands.empty() && instruction.operands[0].text == "UPR";
    const auto file = is_uniform ? RegisterFile::uniform_predicate : RegisterFile::predicate;
    for (std::uint16_t index = 0; index < 7; ++index) written.push_back({file, index});
    return written;
  }
  if (results == Results::none) return written;

  // Results come first: predicates, a register, and more predicates. The last operand is never a second result.
  const int width = result_width(instruction, results);
  int groups_left = results == Results::predicates ? 0 : results == Results::texture || instruction.has("256") ? 2 : 1;
  int predicates_left = 2;
  for (const auto& operand : instruction.operands) {
    if (operand.kind != Operand::Kind::reg || operand.negated) break;
    if (operand.is_predicate() && &operand == &instruction.operands.back() && instruction.operands.size() > 1) break;
    if ((operand.is_predicate() ? predicates_left : groups_left)-- == 0) break;
    for (int step = 0; step < (operand.is_predicate() ? 1 : width); ++step) {
      if (operand.reg.index + step < Register::fixed) written.push_back(operand.reg.plus(step));
    }
  }
  return written;
}

}  // namespace warpsight::sass
