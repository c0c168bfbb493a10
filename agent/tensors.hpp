#pragma once

// Finds PyTorch's tensors and CuPy's arrays in memory, and notes their dtype and shape beside their allocation.
// It reads their structures and calls neither library. What doesn't agree with a recorded allocation is dropped.

#include <cstdint>
#include <string_view>

namespace warpsight::agent {

// Reads memory that another thread may free at any moment. What is not mapped reads as zeros.
void read_unowned(std::uint64_t address, void* into, std::size_t bytes);

template <class T>
T read_unowned(std::uint64_t address) {
  T value;
  read_unowned(address, &value, sizeof value);
  return value;
}

enum class TensorLibrary : std::uint8_t { none, torch, cupy };

// From the name of the base class that stands next to `object`.
TensorLibrary library_of(std::string_view root_class);

// Both need the lock. The name may be empty.
void note_unowned_tensor(TensorLibrary library, std::uint64_t object, std::string_view name);
// For an object that a frame of this thread refers to. `name` is a Python string.
void note_owned_tensor(TensorLibrary library, std::uint64_t object, std::uint64_t name);

}  // namespace warpsight::agent
