#pragma once

// One SASS instruction, parsed from the text that nvdisasm prints.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/model/coordinates.hpp"
#include "debugger/sass/opcodes.hpp"

namespace warpsight::sass {

constexpr Address instruction_size = 16;

enum class RegisterFile : std::uint8_t { general, uniform, predicate, uniform_predicate };

struct Register {
  // RZ, URZ, PT and UPT, whatever number the architecture gives them.
  static constexpr std::uint16_t fixed = 255;

  RegisterFile file = RegisterFile::general;
  std::uint16_t index = fixed;

  bool is_fixed() const { return index == fixed; }
  bool is_predicate() const { return file == RegisterFile::predicate || file == RegisterFile::uniform_predicate; }
  bool is_uniform() const { return file == RegisterFile::uniform || file == RegisterFile::uniform_predicate; }
  // The Nth register of the group that starts here.
  Register plus(int step) const {
    return is_fixed() ? *this : Register{file, static_cast<std::uint16_t>(index + step)};
  }
  auto operator<=>(const Register&) const = default;
};

// "R8", "URZ", "P0"
std::string to_string(Register reg);

struct Operand {
  enum class Kind : std::uint8_t {
    reg,        // R8, -UR4, !P0
    immediate,  // 0x10
    real,       // 1.5, +INF, and also a plain 0 or 1, which is how nvdisasm prints floating-point operands
    constant,   // c[0x0][0x210], c[0x3][R2+0x4]
    memory,     // [R2+0x10], desc[UR4][R8.64], [R2.X4+UR5]
    target,     // Where a branch or a call goes.
    other,      // SR_TID.X, B0, PR: see `text`
  };

  Kind kind = Kind::other;
  Register reg;            // For a constant or memory operand, the general register that is added; RZ if none.
  bool negated = false;    // -R2 or !P0
  bool inverted = false;   // ~R2
  bool absolute = false;   // |R2|
  std::int64_t value = 0;  // The immediate, the offset, or the address of a target (0 if it isn't known).
  std::string suffix;      // "64", "X4", "U32", "H0_H0"; never "reuse".

  Register uniform{RegisterFile::uniform};  // What a constant or memory operand adds; URZ if nothing.
  std::optional<Register> descriptor;       // desc[UR4]
  std::optional<std::uint32_t> bank;        // Empty for cx[UR4][…], whose bank is in a register.

  std::string text;  // For the target of a call, the callee's mangled name where it is known.

  bool is(RegisterFile file) const { return kind == Kind::reg && reg.file == file; }
  bool is_predicate() const { return kind == Kind::reg && reg.is_predicate(); }
};

struct Guard {
  Register predicate{RegisterFile::predicate};
  bool negated = false;

  bool always() const { return predicate.is_fixed() && !negated; }
  bool never() const { return predicate.is_fixed() && negated; }
};

struct Instruction {
  Address address = 0;
  std::string text;  // "@P0 LDG.E R9, desc[UR4][R8.64]"
  Guard guard;
  std::string opcode;                  // "LDG"
  Opcode traits;                       // Its row of the table.
  std::vector<std::string> modifiers;  // {"E"}
  std::vector<Operand> operands;
  // Where a branch may go: its one target, or those of an indirect branch where the cubin lists them.
  std::vector<Address> targets;

  bool has(std::string_view modifier) const;
  // Whether it is of any of these kinds.
  template <class... Kinds>
  bool is(Kinds... kinds) const {
    return ((traits.kind == kinds) || ...);
  }
  // Whether the lanes of a warp execute it together, and each result depends on them all.
  bool is_collective() const { return is(Kind::collective, Kind::vote, Kind::elect, Kind::warp_reduction); }
  bool is_trap() const { return is(Kind::trap) && has("TRAP"); }
  // Not one of the CALLs by which the compiler makes a long jump within a function.
  bool is_call() const { return is(Kind::call) && targets.empty(); }
  // Of a direct branch or call. Null if there is none.
  const Operand* target() const;
};

// Takes any text. What it can't make sense of becomes an operand of kind `other`.
Instruction parse_instruction(std::string_view text, Address address = 0);

}  // namespace warpsight::sass
