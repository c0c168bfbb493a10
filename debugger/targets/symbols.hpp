#pragma once

// What gdb knows of the program's source.

#include <string>
#include <vector>

#include "debugger/targets/link.hpp"

namespace warpsight::gdb {

// Sorted, and each name once.
std::vector<std::string> source_files(Link& link);

// The source line of a function, "FILE:LINE" or "*ADDRESS".
Frame resolve_location(Link& link, const Context& context, std::string_view location);

// Whole command lines that complete `start`.
std::vector<std::string> completions(Link& link, const Context& context, const std::string& start);

}  // namespace warpsight::gdb
