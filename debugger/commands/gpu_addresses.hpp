#pragma once

// gdb's own commands that take an address. cuda-gdb gives them the host's reservation of a GPU address, which reads as
// zeros. These read what `x` reads, or refuse.

#include "debugger/commands/interpreter.hpp"

namespace warpsight {

// `dump` and `append`
Outputs dump_memory(const Call& call);
Outputs find_in_memory(const Call& call);
Outputs restore_memory(const Call& call);
// For a command with an expression, in which `(float*)0x7f…` must mean GPU memory, as it does in `print`.
Outputs forward_with_gpu_casts(const Call& call);

}  // namespace warpsight
