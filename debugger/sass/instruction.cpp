#include "debugger/sass/instruction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace warpsight::sass {
namespace {

struct RegisterSpelling {
  RegisterFile file;
  std::string_view prefix;
  std::string_view fixed;
};
constexpr std::array<RegisterSpelling, 4> register_spellings{{{RegisterFile::general, "R", "RZ"},
                                                              {RegisterFile::uniform, "UR", "URZ"},
                                                              {RegisterFile::predicate, "P", "PT"},
                                                              {RegisterFile::uniform_predicate, "UP", "UPT"}}};

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<Register> parse_register(std::string_view name) {
  for (const auto& [file, prefix, fixed] : register_spellings) {
    if (name == fixed) return Register{file};
    if (!name.starts_with(prefix)) continue;
    const auto index = parse_unsigned(name.substr(prefix.size()));
    if (index && *index < Register{}.index) return Register{file, static_cast<std::uint16_t>(*index)};
  }
  return std::nullopt;
}

std::optional<std::int64_t> parse_hexadecimal(std::string_view text) {
  const bool negative = consume(text, "-");
  const auto value = text.starts_with("0x") ? parse_unsigned(text) : std::nullopt;
  if (!value) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - *value : *value);
}

// ".64.reuse" gives "64".
std::string parse_suffix(std::string_view text) {
  std::string suffix;
  if (text.empty()) return suffix;
  for (const auto part : split(text, '.')) {
    if (part.empty() || part == "reuse" || part == "|") continue;
    suffix += suffix.empty() ? "" : ".";
    suffix += part;
  }
  return suffix;
}

// Removes "[…]" from the start of `text`, and gives what is inside.
std::optional<std::string_view> take_brackets(std::string_view& text) {
  const auto close = text.find(']');
  if (!text.starts_with('[') || close == std::string_view::npos) return std::nullopt;
  const auto inside = text.substr(1, close - 1);
  text.remove_prefix(close + 1);
  return inside;
}

// "R2.X4+UR5+-0x10"
bool parse_sum(std::string_view sum, Operand& operand) {
  for (auto term : split(sum, '+')) {
    term = trim(term);
    const auto dot = std::min(term.find('.'), term.size());
    const auto reg = parse_register(term.substr(0, dot));
    if (const auto offset = parse_hexadecimal(term)) {
      operand.value = *offset;
    } else if (reg && reg->file == RegisterFile::general) {
      operand.reg = *reg;
      operand.suffix = parse_suffix(term.substr(dot));
    } else if (reg && reg->file == RegisterFile::uniform) {
      operand.uniform = *reg;
    } else {
      return false;
    }
  }
  return true;
}

Operand::Kind parse_bracketed(std::string_view text, Operand& operand) {
  const auto open = text.find('[');
  const auto prefix = text.substr(0, open);
  text.remove_prefix(open);
  auto sum = take_brackets(text);
  if (!sum) return Operand::Kind::other;
  if (prefix == "c") {
    operand.bank = parse_hexadecimal(*sum);
  } else if (prefix == "desc" || prefix == "cx") {
    operand.descriptor = parse_register(*sum);
  } else if (!prefix.empty()) {
    return Operand::Kind::other;
  }
  if (!prefix.empty()) sum = take_brackets(text);
  if (!sum || !parse_sum(*sum, operand)) return Operand::Kind::other;
  if (!prefix.starts_with('c')) return Operand::Kind::memory;
  operand.suffix = parse_suffix(text);
  return Operand::Kind::constant;
}

Operand parse_operand(std::string_view text) {
  Operand operand;
  operand.text = text;
  if (const auto value = parse_hexadecimal(text)) {
    operand.kind = Operand::Kind::immediate;
    operand.value = *value;
    return operand;
  }
  operand.negated = consume(text, "-") || consume(text, "!");
  operand.inverted = consume(text, "~");
  operand.absolute = consume(text, "|");
  const auto end = std::min(text.find_first_of(".|"), text.size());
  if (contains(text, "[")) {
    operand.kind = parse_bracketed(text, operand);
  } else if (const auto reg = parse_register(text.substr(0, end))) {
    operand.kind = Operand::Kind::reg;
    operand.reg = *reg;
    operand.suffix = parse_suffix(text.substr(end));
  } else if (text.ends_with("INF") || text.ends_with("NAN") ||
             (!text.empty() && text.find_first_not_of("0123456789.e+-") == std::string_view::npos)) {
    operand.kind = Operand::Kind::real;
    operand.negated = false;
  }
  return operand;
}

// Commas separate operands, and in "RET.ABS.NODEC R20 0x0" so does a blank.
std::vector<Operand> parse_operands(std::string_view text) {
  std::vector<Operand> operands;
  operands.reserve(std::min<std::size_t>(std::ranges::count(text, ',') + 1, 8));
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const char letter = at < text.size() ? text[at] : ',';
    if (letter == '[' || letter == '(' || letter == '{') ++depth;
    if (letter == ']' || letter == ')' || letter == '}') --depth;
    const bool parts = letter == ',' || (letter == ' ' && !text.substr(at + 1).starts_with('['));
    if (!parts || (depth > 0 && at < text.size())) continue;
    if (at > start) {
      std::string word(text.substr(start, at - start));
      std::erase(word, ' ');  // "c[0x0] [0x160]"
      operands.push_back(parse_operand(word));
    }
    start = at + 1;
  }
  return operands;
}

bool ends_in_target(const Instruction& instruction) {
  using enum Kind;
  const bool through_register = !instruction.operands.empty() && instruction.is(call) &&
                                instruction.operands[0].kind == Operand::Kind::reg &&
                                !instruction.operands[0].is_predicate();
  if (through_register || (instruction.is(return_from_call) && instruction.has("ABS"))) return false;
  return instruction.is(branch, absolute_branch, call, takes_address, diverge, return_from_call) ||
         instruction.has("COLLECTIVE");
}

}  // namespace

std::string to_string(Register reg) {
  const auto& spelling = register_spellings.at(static_cast<std::size_t>(reg.file));
  return reg.is_fixed() ? std::string(spelling.fixed) : fmt::format("{}{}", spelling.prefix, reg.index);
}

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

const Operand* Instruction::target() const {
  return !operands.empty() && operands.back().kind == Operand::Kind::target ? &operands.back() : nullptr;
}

Instruction parse_instruction(std::string_view text, Address address) {
  Instruction instruction;
  instruction.address = address;
  text = trim(text.substr(0, std::min(text.find(';'), text.find("(*"))));
  instruction.text = text;
  if (consume(text, "@")) {
    instruction.guard.negated = consume(text, "!");
    const auto predicate = parse_register(take_word(text));
    if (!predicate || !predicate->is_predicate()) return instruction;
    instruction.guard.predicate = *predicate;
  }
  for (const auto part : split(take_word(text), '.')) {
    if (instruction.opcode.empty()) {
      instruction.opcode = part;
    } else {
      instruction.modifiers.emplace_back(part);
    }
  }
  instruction.traits = find_opcode(instruction.opcode);
  instruction.operands = parse_operands(text);
  if (!instruction.operands.empty() && instruction.operands.back().kind == Operand::Kind::immediate &&
      ends_in_target(instruction)) {
    instruction.operands.back().kind = Operand::Kind::target;
    if (instruction.is(Kind::branch, Kind::absolute_branch)) {
      instruction.targets = {static_cast<Address>(instruction.operands.back().value)};
    }
  }
  return instruction;
}

}  // namespace warpsight::sass
