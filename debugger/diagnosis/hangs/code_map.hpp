#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "debugger/sass/disassembler.hpp"

namespace warpsight::hangs {

// An instruction of a function that was disassembled.
struct CodePoint {
  const sass::Function* function = nullptr;
  std::size_t index = 0;

  const sass::Instruction& instruction() const { return function->instructions[index]; }
  auto operator<=>(const CodePoint&) const = default;
};

// One device's code, fetched once. The pointers last as long as the map.
class CodeMap {
 public:
  CodeMap(Snapshot& snapshot, sass::Disassembler& disassembler, DeviceId device)
      : snapshot_(snapshot), disassembler_(disassembler), device_(device) {}

  // Null if no code is known there.
  const sass::Function* function_at(Address pc);
  // Empty also where the function couldn't be disassembled.
  std::optional<CodePoint> point_at(Address pc);
  // Null for an indirect call, and for one into code that can't be read.
  const sass::Function* callee(const sass::Instruction& call);

 private:
  Snapshot& snapshot_;
  sass::Disassembler& disassembler_;
  DeviceId device_;
  std::map<Address, std::shared_ptr<const sass::Function>> functions_;  // By start; null for a PC with no code.
};

}  // namespace warpsight::hangs
