#pragma once

#include "debugger/binary/cubin.hpp"
#include "debugger/sass/function.hpp"

namespace warpsight::sass {

// Fills in the function's `chains` from the cubin's .debug_line. nvdisasm -gi prints the same lines, but not the names
// of inlined functions, and only after most of a second. What is corrupt is left without a line.
void read_source_lines(const Cubin& cubin, Function& function);

}  // namespace warpsight::sass
