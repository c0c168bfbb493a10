#pragma once

// What gdb knows of the program's source.

#include <optional>
#include <string>
#include <vector>

#include "debugger/targets/link.hpp"

namespace warpsight::gdb {

// Sorted, and each name once.
std::vector<std::string> source_files(Link& link);

// The source line of a function, "FILE:LINE" or "*ADDRESS".
Frame resolve_location(Link& link, const Context& context, std::string_view location);

// What gdb has loaded for a location, in the host's code or the GPU's. Its pc is empty if the line itself has no code.
std::optional<Frame> loaded_line(Link& link, const Context& context, const std::string& location);

// Whole command lines that complete `start`.
std::vector<std::string> completions(Link& link, const Context& context, const std::string& start);

}  // namespace warpsight::gdb
