#pragma once

#include <cstdint>

#include "agent/format.hpp"

namespace warpsight::agent {

// The registers of the function that called into the library.
struct Caller {
  std::uint64_t pc;
  std::uint64_t stack_pointer;
  std::uint64_t frame_pointer;
};

// Needs the lock. The stack ends at Python's interpreter, from where the Python stack goes on.
ItemId native_stack(Caller caller);

}  // namespace warpsight::agent
