#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debugger/binary/cubin.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight::nan {

// One instruction of a function.
struct CodePlace {
  const sass::Function* function = nullptr;
  std::size_t index = 0;

  const sass::Instruction& instruction() const { return function->instructions[index]; }
  auto operator<=>(const CodePlace&) const = default;
};

// Innermost first, with inlined calls. So are `callers`.
std::vector<Frame> frames_of(CodePlace place, const std::vector<CodePlace>& callers = {});

// A cubin as the job loaded it, with its functions disassembled on demand.
class ModuleCode {
 public:
  ModuleCode(std::string bytes, sass::Disassembler& disassembler);
  ModuleCode(const ModuleCode&) = delete;
  ModuleCode& operator=(const ModuleCode&) = delete;

  const sass::Cubin& cubin() const { return cubin_; }
  // Fails if it can't be disassembled.
  const sass::Function& function(const sass::Symbol& symbol);
  // The instruction at an offset from the start of a function. It may be in a helper that follows in the same section.
  // Empty past the section's end.
  std::optional<CodePlace> place(const sass::Symbol& start, std::uint64_t offset);
  // Null if the call is indirect, or goes to another module.
  const sass::Function* callee(CodePlace call);

 private:
  std::string bytes_;
  sass::Cubin cubin_;
  sass::Disassembler& disassembler_;
  std::map<std::uint32_t, std::shared_ptr<const sass::Function>> functions_;
};

// Whether the compiler added the function, to finish a division or a root.
bool is_compiler_helper(const sass::Function& function);

}  // namespace warpsight::nan
