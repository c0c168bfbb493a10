// What the programs that hang share: zeroed memory, and a line that says when the kernel has been launched.
#pragma once
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>

inline int* zeroed_memory() {
  int* memory = nullptr;
  if (cudaMalloc(&memory, 1 << 20) != cudaSuccess) return nullptr;
  cudaMemset(memory, 0, 1 << 20);
  cudaDeviceSynchronize();
  return memory;
}

inline int wait_for_ever() {
  printf("launched: %s\n", cudaGetErrorName(cudaGetLastError()));
  fflush(stdout);
  return cudaDeviceSynchronize() != cudaSuccess;
}
