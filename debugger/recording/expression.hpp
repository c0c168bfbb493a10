#pragma once

// Evaluates what nobody asked while a recording was made, from the values that it holds: `acc[0]`, `t0 + 1`,
// `p.rows > 2 ? x : y`. It knows C's operators, members, elements, and casts to the arithmetic types.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace warpsight::recording {

// As gdb prints them. The type is empty where it isn't known.
struct TypedValue {
  std::string text;
  std::string type;
};

// Gives a value that was recorded under that very spelling: "acc", "p.q", "tile[3]", "*next".
using FindValue = std::function<std::optional<TypedValue>(const std::string& expression)>;

// Empty unless the recorded values settle the result.
std::optional<TypedValue> evaluate_recorded(std::string_view expression, const FindValue& find);

}  // namespace warpsight::recording
