#include "debugger/sass/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "debugger/binary/byte_reader.hpp"

namespace warpsight::sass {
namespace {

// The relocations that put a load address into an instruction, by cuobjdump's names less "R_CUDA_".
enum class CodeRelocation : std::uint32_t {
  abs32_lo_32 = 0x38,
  abs32_hi_32 = 0x39,
  abs47_34 = 0x3a,
  abs55_16_34 = 0x4b,
  abs56_16_34 = 0x72
};

void clear_bits(std::string& bytes, std::uint64_t instruction, unsigned first, unsigned count) {
  for (auto bit = first; bit < first + count && instruction + bit / 8 < bytes.size(); ++bit) {
    auto& byte = bytes[instruction + bit / 8];
    byte = static_cast<char>(byte & ~(1 << bit % 8));
  }
}

void replace_operand_text(Instruction& instruction, Operand& operand, const std::string& text) {
  const auto at = instruction.text.rfind(operand.text);
  if (at != std::string::npos) instruction.text.replace(at, operand.text.size(), text);
  operand.text = text;
}

void set_target(Instruction& instruction, Address address, const std::string& symbol) {
  auto& target = instruction.operands.back();
  replace_operand_text(instruction, target,
                       symbol.empty() ? fmt::format("{:#x}", address) : short_name(demangle(symbol)));
  if (!symbol.empty()) target.text = symbol;
  target.value = static_cast<std::int64_t>(address);
  if (!instruction.targets.empty()) instruction.targets.assign(1, address);
}

void relocate(Instruction& instruction, const Relocation& entry, const Section& section) {
  const Address address = entry.symbol.address + entry.addend.value_or(0);
  if (instruction.target() != nullptr)
    return set_target(instruction, address, instruction.is_call() ? entry.symbol.mangled : "");
  const auto type = static_cast<CodeRelocation>(entry.type);
  const bool is_half = type == CodeRelocation::abs32_lo_32 || type == CodeRelocation::abs32_hi_32;
  // With the addend in the instruction, there is no telling it from the result.
  const bool addend_known = entry.addend || ByteReader(section.bytes, entry.offset + 4).read<std::uint32_t>() == 0;
  for (auto& operand : instruction.operands) {
    if (operand.kind == Operand::Kind::immediate && is_half && addend_known && entry.symbol.address != 0) {
      operand.value = static_cast<std::uint32_t>(type == CodeRelocation::abs32_hi_32 ? address >> 32 : address);
      return replace_operand_text(instruction, operand, fmt::format("{:#x}", operand.value));
    }
    if (operand.kind == Operand::Kind::immediate) {
      operand.kind = Operand::Kind::other;
      return;
    }
  }
}

void place_target(Instruction& instruction, Address shift, const Cubin& cubin, const Symbol& function) {
  if (instruction.target() == nullptr || instruction.has("ABS") || instruction.is(Kind::absolute_branch)) return;
  const Address target = instruction.target()->value + shift;
  std::string callee;
  if (instruction.is(Kind::call) && function.contains(target) && target != function.address) {
    instruction.targets = {target};
  } else if (instruction.is(Kind::call)) {
    for (const auto& other : cubin.functions()) {
      if (other.section == function.section && other.address == target) callee = other.mangled;
    }
  }
  set_target(instruction, target, callee);
}

}  // namespace

BareCode bare_code(const Cubin& cubin, std::uint32_t section) {
  BareCode code{cubin.architecture(), std::string(cubin.sections().at(section).bytes)};
  code.bytes.resize(code.bytes.size() / instruction_size * instruction_size);
  for (const auto& entry : cubin.relocations(section)) {
    switch (static_cast<CodeRelocation>(entry.type)) {
      case CodeRelocation::abs32_lo_32:
      case CodeRelocation::abs32_hi_32: clear_bits(code.bytes, entry.offset, 32, 32); break;
      case CodeRelocation::abs55_16_34:
      case CodeRelocation::abs56_16_34: clear_bits(code.bytes, entry.offset, 16, 8); [[fallthrough]];
      case CodeRelocation::abs47_34: clear_bits(code.bytes, entry.offset, 34, 47); break;
    }
  }
  return code;
}

std::optional<Listing> cut_listing(std::string_view output, Address start, std::uint64_t size) {
  Listing listing{start, {}};
  Address expected = start;
  const auto first = output.find(fmt::format("/*{:04x}*/", start));
  for (auto at = first; at != std::string_view::npos && expected < start + size; expected += instruction_size) {
    const auto mark = fmt::format("/*{:04x}*/", expected);
    at = output.find(mark, at);
    if (at == std::string_view::npos) return std::nullopt;
    at += mark.size();
    const auto line = output.substr(at, output.find('\n', at) - at);
    listing.lines += trim(line.substr(0, line.find(';')));
    listing.lines += '\n';
  }
  return expected == start + size ? std::optional(std::move(listing)) : std::nullopt;
}

std::vector<Instruction> instructions_of(const Listing& listing, const Cubin& cubin, const Symbol& function) {
  const auto& section = cubin.sections().at(function.section);
  const auto first = (function.address - section.address) / instruction_size;
  const auto lines = split_lines(listing.lines);
  std::vector<Instruction> instructions;
  instructions.reserve(function.size / instruction_size);
  for (auto line = first; line < lines.size() && line - first < function.size / instruction_size; ++line) {
    instructions.push_back(parse_instruction(lines[line], section.address + line * instruction_size));
    place_target(instructions.back(), section.address - listing.start, cubin, function);
  }
  for (const auto& entry : cubin.relocations(function.section)) {
    const auto index = entry.offset / instruction_size - first;
    if (index < instructions.size()) relocate(instructions[index], entry, section);
  }
  for (const auto& [branch, targets] : cubin.indirect_branches(function.section)) {
    const auto index = branch / instruction_size - first;
    if (index >= instructions.size()) continue;
    for (const auto target : targets) instructions[index].targets.push_back(section.address + target);
  }
  return instructions;
}

}  // namespace warpsight::sass
