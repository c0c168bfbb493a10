#pragma once

// Tells from a CUDA source whether a line is compiled for the host or for the GPU.
//
// gdb can't say before the GPU's code is loaded. Asked for a line of a kernel, it offers the next line that has host
// code: the kernel's launch stub, or the function after it.

#include <string>
#include <vector>

namespace warpsight {

enum class CodeSide { host, device, both };

// Goes by __global__, __device__ and __host__, and by macros such as CUTLASS_DEVICE. `line` counts from 1.
CodeSide side_of_line(const std::vector<std::string>& source, int line);

}  // namespace warpsight
