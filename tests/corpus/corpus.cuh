// What the corpus's programs share. `PROGRAM CASE` runs one faulty kernel, after printing every bad access that it is
// built to make. The faulting line carries the comment "fault: CASE".
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

inline std::map<std::string, void (*)()>& cases() {
  static std::map<std::string, void (*)()> all;
  return all;
}

#define CASE(name)                                                      \
  static void launch_##name();                                          \
  static const bool has_##name = (cases()[#name] = launch_##name, true); \
  static void launch_##name()

constexpr std::size_t page = 2 << 20;  // The driver maps memory in pieces of this size.
constexpr long far = 1L << 34;

inline void guilty(dim3 block, dim3 thread, const void* address = nullptr, bool has_address = true) {
  printf("guilty %u,%u,%u %u,%u,%u ", block.x, block.y, block.z, thread.x, thread.y, thread.z);
  has_address ? printf("%#lx\n", reinterpret_cast<unsigned long>(address)) : puts("-");
  fflush(stdout);
}
inline dim3 at(unsigned x, unsigned y = 0, unsigned z = 0) { return {x, y, z}; }
// For a trap, and for an address that only the compiler knows, as in shared or local memory.
inline void guilty_thread(dim3 block, dim3 thread) { guilty(block, thread, nullptr, false); }

template <class T>
T* zeros(std::size_t count) {
  T* memory = nullptr;
  if (cudaMalloc(&memory, count * sizeof(T)) != cudaSuccess) puts("no GPU"), exit(2);
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* memory = zeros<T>(values.size());
  cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return memory;
}

// Indexes below `limit` in no order, but for the given ones.
template <class T>
T* indexes(std::size_t count, std::size_t limit, const std::map<std::size_t, T>& odd) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = odd.count(i) ? odd.at(i) : T(i * 7919 % limit);
  return upload(values);
}

// Memory of which the first byte past the end is unmapped. Allocate it last.
template <class T>
T* before_a_hole(std::size_t count) {
  char* first = zeros<char>(page);
  char* second = zeros<char>(page);
  cudaFree(second);
  return reinterpret_cast<T*>(first + page) - count;
}

// A warp that exits takes its store's fault with it, so kernels that end in a bad store go on for a while.
__device__ __forceinline__ void linger() {
#pragma unroll 1
  for (int n = 0; n < 1000; ++n) __nanosleep(1000);
}

int main(int argc, char** argv) {
  if (argc != 2 || !cases().count(argv[1])) {
    for (const auto& entry : cases()) puts(entry.first.c_str());
    return 0;
  }
  cases()[argv[1]]();
  const cudaError_t launch = cudaGetLastError(), run = cudaDeviceSynchronize();
  printf("launch: %s, run: %s\n", cudaGetErrorName(launch), cudaGetErrorName(run));
  return launch != cudaSuccess || run != cudaSuccess;
}
