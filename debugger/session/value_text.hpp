#pragma once

// What the text of a value means. It is in gdb's notation, which no front end should have to know.

#include <string>
#include <string_view>

namespace warpsight {

// A note stands in its place, such as <optimized out>.
bool is_unavailable(std::string_view value);
// An array or a struct.
bool is_aggregate(std::string_view value);
// Whether it is or holds a NaN, or is +inf. Masks and running maxima are -inf on purpose, so that doesn't count.
bool is_suspect_number(std::string_view value);
// "{x=0, y=2}", for a narrow place. Only the first kilobyte is kept.
std::string compact_value(std::string_view value);

}  // namespace warpsight
