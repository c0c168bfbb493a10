#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "debugger/model/coordinates.hpp"

namespace warpsight {

// One level of a stack, on the GPU or the host. What isn't known is empty.
struct Frame {
  std::string function;
  std::string file;  // As the compiler recorded it, so perhaps on another machine.
  std::optional<int> line;
  std::optional<Address> pc;
  bool inlined = false;  // Into the frame after it.

  bool operator==(const Frame&) const = default;
};

// "faults.cu:39", or empty.
std::string place(const Frame& frame);

// Whether both name one file. gdb and a line table may give a longer and a shorter path for it.
bool same_file(std::string_view a, std::string_view b);

// Whose source a frame is in, from the most to the least telling for someone who reads a stack.
enum class CodeOwner {
  user,
  library,    // An algorithm of CUTLASS, CUB, Thrust or PyTorch.
  primitive,  // What those are built from: a copy, a barrier, an iterator.
  system,     // The headers of the toolkit, the compiler or the system.
  unknown,    // There is no line table.
};

CodeOwner owner_of(const Frame& frame);
bool is_user_code(const Frame& frame);

}  // namespace warpsight
