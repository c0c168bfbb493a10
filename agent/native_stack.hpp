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

// Takes __builtin_frame_address(0) of the function that was called.
inline Caller caller_of(const void* frame) {
  const auto* const words = static_cast<const std::uint64_t*>(frame);
  return {words[1], reinterpret_cast<std::uint64_t>(words + 2), words[0]};
}

// Needs the lock. The stack ends at Python's interpreter, from where the Python stack goes on.
ItemId native_stack(Caller caller);

}  // namespace warpsight::agent
