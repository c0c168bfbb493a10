#pragma once

// What the floating-point instructions compute, in every format, with infinities and NaNs. Numbers are passed as
// doubles, which hold each of them exactly. The special functions are exact where the GPU approximates.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "debugger/model/number_format.hpp"
#include "debugger/sass/instruction.hpp"

namespace warpsight::dataflow {

constexpr NumberFormat f16{NumberFormat::Kind::floating, 2};
constexpr NumberFormat f32{NumberFormat::Kind::floating, 4};
constexpr NumberFormat f64{NumberFormat::Kind::floating, 8};
constexpr NumberFormat bf16{NumberFormat::Kind::bfloat, 2};

enum class FloatOp : std::uint8_t {
  add,
  multiply,
  fused,  // a * b + c
  least_or_most,
  compare,
  check_division,  // Whether a / b is too near the ends of the range for the compiler's short sequence.
  convert,
  reciprocal,
  reciprocal_root,
  root,
  exp2,
  log2,
  sine,  // These two take turns, not radians.
  cosine,
  tanh,
};

enum class Rounding : std::uint8_t { nearest, to_zero, down, up };

struct FloatSource {
  sass::Operand operand;
  NumberFormat format = f32;
  std::uint32_t shift = 0;     // Of a short number in its register, in bits.
  bool is_upper_word = false;  // The register is the upper half of a double, and the lower half doesn't count.

  // With the operand's sign applied. `bits` are those of its register or pair, and an immediate ignores them.
  double value(std::uint64_t bits) const;
};

struct FloatResult {
  sass::Register target;
  std::uint32_t shift = 0;
  std::vector<FloatSource> sources;
  bool is_complement = false;  // The second predicate of a comparison.
};

struct FloatInstruction {
  FloatOp op = FloatOp::add;
  NumberFormat format = f32;  // Of the results. An integer's for a predicate or a mask.
  std::vector<FloatResult> results;
  sass::Guard predicate;  // It chooses the minimum, or is combined with a comparison.

  Rounding rounding = Rounding::nearest;
  bool to_whole = false;
  bool flushes = false;    // Denormal floats become 0.
  bool saturates = false;  // To the range from 0 to 1.
  bool stays_finite = false;
  bool rectifies = false;    // A negative result becomes 0.
  bool passes_nans = false;  // A minimum or maximum otherwise prefers a number.
  bool upper_word_only = false;
  double scale = 1;
  std::string relation;     // "LT", "GEU", "NAN"
  std::string combination;  // "AND", "OR" or "XOR"

  // One of the results, from the values of its sources, rounded to `format`.
  double compute(const FloatResult& result, std::span<const double> in, bool predicate_value) const;
  std::uint64_t bits(double value) const;
};

// Empty for any other instruction, for forms that we don't know, and for selects and moves, which keep the bits.
std::optional<FloatInstruction> float_instruction(const sass::Instruction& instruction);

// A product on the tensor cores: D = A * B + C.
struct MatrixInstruction {
  NumberFormat input = f16;
  NumberFormat result = f32;
  std::uint32_t columns = 8;
  std::uint32_t depth = 0;  // 0 for a shape or an input that we don't know.
  bool by_warpgroup = false;
};
std::optional<MatrixInstruction> matrix_instruction(const sass::Instruction& instruction);

double rounded_to(NumberFormat format, double value);

}  // namespace warpsight::dataflow
