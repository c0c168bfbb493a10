#pragma once

// Expressions and variables. A value is text, as gdb prints it with its default settings.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "debugger/arrays/types.hpp"
#include "debugger/targets/link.hpp"

namespace warpsight {

struct Local {
  std::string name;
  std::string type;
  std::string value;
  bool argument = false;
};

namespace gdb {

using Evaluation = std::variant<std::string, Refusal>;

// One result for each context, fetched together. `format` is a letter of gdb's print/FMT, or 0.
std::vector<Evaluation> evaluate(Link& link, const std::vector<Context>& contexts, const std::string& expression,
                                 char format = 0, Mode mode = Mode::computing);
// Writes to a variable, a register or memory.
void assign(Link& link, const Context& context, const std::string& expression, const std::string& value);
// "@global float * @parameter". The expression is not evaluated.
std::string type_of(Link& link, const Context& context, const std::string& expression);
// The same with typedefs resolved, and a class's members listed.
std::string resolved_type_of(Link& link, const Context& context, const std::string& expression);
arrays::DeclaredType declared_type_of(Link& link, const Context& context, const std::string& expression);
// With nothing left out however deep it is, and without static members.
std::string whole_value_of(Link& link, const Context& context, const std::string& expression);
// A value of the expression, in which floats of 8 and 16 bits are numbers and not the structs that wrap them.
std::string with_floats_unwrapped(Link& link, const Context& context, const std::string& expression, std::string value);
std::vector<Local> locals(Link& link, const Context& context);
bool has_locals(Link& link, const Context& context);

// What a command in gdb's own language prints. It must change nothing. It is not cached, since `print` numbers its
// values.
std::string query(Link& link, const Context& context, const std::string& line, Mode mode = Mode::showing);

// The same, for a command whose value may be larger than gdb's max-value-size.
std::string query_large(Link& link, const Context& context, const std::string& line, Mode mode = Mode::showing);

// The expression as that thread needs it. On the GPU, a cast of a bare address to a pointer must name GPU memory.
std::string expression_for(const Focus& thread, std::string_view expression);

// An expression whose value is "1" where the condition holds, and else "0".
std::string truth_of(std::string_view condition);

struct HistoryValue {
  std::string label;  // "$1"
  std::string value;
};
// Splits what `print` has printed. Empty if that was no value, as for a call that returns void.
std::optional<HistoryValue> history_value_in(std::string_view printed);

}  // namespace gdb
}  // namespace warpsight
