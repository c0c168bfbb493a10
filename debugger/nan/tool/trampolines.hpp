#pragma once

// The Sanitizer API replaces each memory instruction with a jump to a trampoline, which saves the registers, calls the
// patch, and runs the instruction. Saving them at every load and store makes a training step 16 times slower, and
// the patch is shown no value for an atomic or a matrix store. This file mends both, for sm_90.

#include <string_view>

#include "job_state.hpp"

namespace warpsight::tool {

// Whether any code in the cubin copies from shared to global memory in bulk.
bool has_bulk_stores(std::string_view cubin);

// Before a kernel's first launch. It puts the loads back, and has each store jump to a filter, which goes on to the
// trampoline only with bits that could be an infinity's or a NaN's. Code that isn't as expected is left alone.
void adjust_trampolines(const Kernel& kernel, Sanitizer_StreamHandle stream);

}  // namespace warpsight::tool
