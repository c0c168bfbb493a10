#pragma once

// Tells from a CUDA source whether a line is compiled for the host or for the GPU.
//
// gdb can't say before the GPU's code is loaded. Asked for a line of a kernel, it offers the next line that has host
// code: the kernel's launch stub, or the function after it.

#include <string>
#include <vector>

#include "debugger/machine/sources.hpp"
#include "debugger/model/frame.hpp"

namespace warpsight {

enum class CodeSide { host, device, both };

// Goes by __global__, __device__ and __host__, and by macros such as CUTLASS_DEVICE. `line` counts from 1.
CodeSide side_of_line(const std::vector<std::string>& source, int line);
// For a breakpoint's location, of which gdb has made `place`. Host if the source can't be found.
CodeSide side_of_location(Sources& sources, const std::string& location, const Frame& place);

// Whether Linux loads a program's own code at that address, which the driver never uses for the GPU's.
bool is_in_executable(Address address);
// Removes the places in the host's code that gdb has chosen for GPU code. Returns whether there were any.
bool remove_host_stand_ins(Sources& sources, const std::string& location, std::vector<Frame>& places);

}  // namespace warpsight
