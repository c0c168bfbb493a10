#pragma once

// C's arithmetic on numbers as gdb prints them.
//
// gdb's text gives no type for a member of a struct: "77" may be an int, an unsigned long or a float. So a value is the
// list of all the numbers that it can be, and a result is known only if all of them print alike.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpsight::recording {

using Number = std::variant<bool, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double>;
// Empty when the value is unknown, or no number.
using Candidates = std::vector<Number>;

// A zero of an arithmetic type as gdb names it: "@register const unsigned int". Empty for any other type.
std::optional<Number> zero_of_type(std::string_view type);

// `type` may be empty, or a name that only the program knows.
Candidates numbers_printed_as(std::string_view text, std::string_view type);
// "16", "0x1fu", "1.5f", "true"
Candidates literal(std::string_view text);

// `operation` is C's spelling: "-", "<<", "&&".
Candidates operate(std::string_view operation, const Candidates& operand);
Candidates operate(std::string_view operation, const Candidates& left, const Candidates& right);
// To the type of `example`.
Candidates convert(const Candidates& value, Number example);

// These are empty unless all the candidates agree.
std::optional<std::string> text_of(const Candidates& value);
std::optional<bool> truth_of(const Candidates& value);
// Empty if they don't.
std::string type_of(const Candidates& value);

}  // namespace warpsight::recording
