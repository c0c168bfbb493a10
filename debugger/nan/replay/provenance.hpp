#pragma once

// Where each infinity and NaN of a replay came from. Finite numbers have no history, so a long kernel costs no memory.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "debugger/dataflow/floating.hpp"
#include "debugger/model/snapshot.hpp"
#include "debugger/nan/replay/module_code.hpp"

namespace warpsight::nan {

using dataflow::bf16;
using dataflow::f16;
using dataflow::f32;
using dataflow::f64;

// A position in a list of events. 0 is none.
using Tag = std::uint32_t;

struct Number {
  double value = 0;
  NumberFormat format = f32;
  Tag tag = 0;
  bool known = true;
};

struct ProductInput {
  CodePlace place;
  char input = 'A';
};

// The making of a value that is not finite, or the first sight of one.
struct Event {
  enum class Kind : std::uint8_t {
    unknown,     // Integer instructions put its bits together.
    computed,    // By `operation`, from `operands`.
    reciprocal,  // Computed too. It is kept when it is 0, so that inf * (1 / inf) can be told as inf / inf.
    scaled,      // A negative number that was multiplied as a denormal would be, before a logarithm. It is finite.
    product,     // By a tensor core. `operands` are an element of A, one of B, and perhaps the sum so far.
    loaded,      // It was at `location` before the launch.
    constant,    // It is written in the code. If a comparison chose it, `operands` are what was compared.
  };

  Kind kind = Kind::unknown;
  CodePlace place;
  std::vector<CodePlace> callers;  // Innermost first.
  BlockIndex block;
  ThreadIndex thread;
  std::string_view operation;  // A format with a {} for each operand: "{} / {}".
  std::vector<Number> operands;
  MemoryLocation location;
  bool is_short = false;  // What was loaded has 16 bits, although it may have been widened since.
  // The format in which floating-point arithmetic first made it or used it, which proves that it is no integer.
  std::optional<NumberFormat> format;
  std::optional<ProductInput> used_by_product;  // For a NaN: the first that it entered.
};

}  // namespace warpsight::nan
