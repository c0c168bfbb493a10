// What the CUDA jobs in this folder share.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdio>
#include <vector>

template <class T>
T* upload(const std::vector<T>& values) {
  T* memory;
  cudaMalloc(&memory, values.size() * sizeof(T));
  cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return memory;
}

// Numbers from 0.5 to 1.5, but for one.
template <class T>
T* numbers(int count, int odd_one = -1, double its_value = 0) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = T(i == odd_one ? its_value : 0.5 + i % 17 / 16.0);
  return upload(values);
}

inline int finish() { return cudaDeviceSynchronize() != cudaSuccess; }
