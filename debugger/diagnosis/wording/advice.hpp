#pragma once

// Advice that fits who made a kernel. Nobody can rebuild cuBLAS, and Triton has no -G.

#include <string>
#include <string_view>

#include "debugger/model/report.hpp"

namespace warpsight {

// Each takes a kernel's demangled name, and gives whole sentences.
std::string advice_for_lines(std::string_view kernel);
// `file` is that of the code in question, if it has lines.
std::string advice_for_variables(std::string_view kernel, std::string_view file);

// Where a fault with no known cause is in a library's code, the next step is to check what the library was given.
void fit_next_steps(Report& report);

}  // namespace warpsight
