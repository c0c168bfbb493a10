#pragma once

// Values as trees. gdb's variable objects are state inside gdb, which can be neither cached nor replayed, so a tree is
// parsed from the text that gdb prints, and each node carries the expression that names it.

#include <cstdint>
#include <string>
#include <vector>

#include "debugger/session/session.hpp"

namespace warpsight {

constexpr int max_variable_nesting = 64;  // Anything deeper is left as text.

struct Variable {
  enum class Kind {
    scalar,
    aggregate,  // Has `children`.
    // These have children once expand() has evaluated them.
    pointer,
    elided,         // gdb printed {...}.
    rest_of_array,  // The elements of `expression` from `first_index` on.
    rest_of_pointee,
  };

  Kind kind = Kind::scalar;
  std::string name;  // "position", "[3]", "[4..63]"
  std::string expression;
  std::string type;  // Of the root: gdb's text doesn't give the others'.
  std::string value;
  std::uint64_t first_index = 0;
  std::vector<Variable> children;

  bool expandable() const { return kind != Kind::scalar; }
  bool is_array() const { return !children.empty() && children.front().name.starts_with("[0"); }
  bool is_remainder() const { return kind == Kind::rest_of_array || kind == Kind::rest_of_pointee; }
};

// Takes any text. With a `type` of half or bfloat16 numbers, their raw bits are shown as numbers.
Variable parse_variable(std::string name, std::string expression, std::string type, std::string_view value);

// The value of any expression that changes nothing, with its type. Fails with a Refusal.
Variable evaluate_variable(Session& session, const Context& context, const std::string& expression);

// Arguments first.
std::vector<Variable> local_variables(Session& session, const Context& context);

// Fails with gdb's message.
std::vector<Variable> expand(Session& session, const Context& context, const Variable& variable);

}  // namespace warpsight
