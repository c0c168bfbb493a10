#pragma once

// What an `expect` line asks for, as a value. What is left empty is not checked.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "debugger/model/coordinates.hpp"
#include "debugger/model/number_format.hpp"
#include "debugger/session/machine_state.hpp"

namespace warpsight::scenario {

enum class Relation { equal, not_equal, less, less_or_equal, greater, greater_or_equal };

struct Tolerance {
  long double amount = 0;
  bool relative = false;  // The amount is a fraction of the expected value.
};

struct Comparison {
  Relation relation = Relation::equal;
  std::string expected;  // A number, a value as gdb prints it, or an expression.
  std::optional<Tolerance> tolerance;
};

struct SourcePlace {
  std::string file;  // Any tail of its path. If empty, any file matches.
  int line = 0;
};

// at FILE:LINE in FUNCTION block B thread T
struct PlaceFilter {
  std::optional<SourcePlace> place;
  std::string function;
  std::optional<BlockIndex> block;
  std::optional<ThreadIndex> thread;
};

// The threads in which a value is checked. By default that is the focused one.
struct Scope {
  enum class Span { one_thread, warp, block };
  Span span = Span::one_thread;
  bool any = false;  // If false, it must hold in all of them.
  std::optional<BlockIndex> block;
  std::optional<ThreadIndex> thread;
  std::optional<LaneId> lane;
};

struct ExpectStop {
  std::string kind;  // A StopKind's name, or a report's kind.
  PlaceFilter where;
};

struct ExpectValue {
  std::string expression;
  std::optional<Comparison> comparison;  // Without one, the expression must be true.
  Scope scope;
};

struct ExpectRegister {
  RegisterName name;
  NumberFormat format;
  Comparison comparison;
  Scope scope;
};

struct ExpectFocus {
  bool host = false;
  std::optional<LaneId> lane;
  PlaceFilter where;
};

struct ExpectCount {
  bool warps = false;  // If false, threads are counted.
  Relation relation = Relation::equal;
  std::uint64_t count = 0;
  std::string state;  // "active", "diverged", or a WaitState's name.
  PlaceFilter where;
};

struct ExpectDiagnosis {
  std::string kind;
  std::string certainty;
  std::string text;
  PlaceFilter where;
};

struct ExpectText {
  enum class Source { program, command };
  Source source = Source::program;
  std::string text;
  bool whole_line = false;
  bool absent = false;
};

struct ExpectError {
  std::string text;
};

struct ExpectExit {
  std::optional<int> code;
  std::string signal;
  bool nonzero = false;
};

using Expectation = std::variant<ExpectStop, ExpectValue, ExpectRegister, ExpectFocus, ExpectCount, ExpectDiagnosis,
                                 ExpectText, ExpectError, ExpectExit>;

// What follows `expect`. A failure names the word that is wrong, and the one that may have been meant.
Expectation parse_expectation(std::string_view text);

// Quotes and escapes the text so that parse_expectation reads it back.
std::string quoted_text(std::string_view text);

}  // namespace warpsight::scenario
