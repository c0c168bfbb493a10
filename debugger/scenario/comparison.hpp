#pragma once

// Compares values as gdb prints them with values as people write them.

#include <optional>
#include <string_view>

#include "debugger/scenario/expectation.hpp"

namespace warpsight::scenario {

// 15, 0x1f, 1.5f, 97 'a', (int *) 0x7f00, true, -nan(0x7fffff). A long double holds every 64-bit integer.
std::optional<long double> number_in(std::string_view value);

// Whether the text is a value to compare with, not an expression to evaluate: a number, {…} or <optimized out>.
bool is_literal(std::string_view value);

bool holds(Relation relation, long double actual, long double expected);

// A value that gdb doesn't know equals only its own spelling, and differs from nothing.
bool satisfies(std::string_view actual, const Comparison& comparison);

}  // namespace warpsight::scenario
