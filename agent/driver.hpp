#pragma once

// The questions that the library itself asks of the driver. None may be asked under the lock.

#include <cstddef>
#include <cstdint>

namespace warpsight::agent {

using Handle = std::uint64_t;

// A function is null where the driver is too old to have it.
struct Driver {
  struct KernelQueries {
    int (*name)(const char** name, Handle kernel);
    int (*parameter)(Handle kernel, std::size_t index, std::size_t* offset, std::size_t* bytes);
  };

  int (*current_context)(Handle* context);
  int (*capture_of)(Handle stream, int* status, std::uint64_t* id);
  int (*pointer_attributes)(unsigned count, int* attributes, void** answers, std::uint64_t address);
  int (*nodes_of)(Handle graph, Handle* nodes, std::size_t* count);
  KernelQueries function;  // For a CUfunction.
  KernelQueries kernel;    // For a CUkernel.
};

const Driver& driver();

}  // namespace warpsight::agent
