// The same sum twice, on the GPU and on the CPU: once along memory, and once across it. strides [gpu|cpu]
#include <cstdio>
#include <cstring>
#include <vector>
#include <cuda_runtime.h>

constexpr int side = 1024;

__global__ void coalesced(float* out, const float* in) {
  int at = blockIdx.x * side + threadIdx.x;  // A warp's lanes lie side by side.
  out[at] += in[at];
}

__global__ void strided(float* out, const float* in) {
  int at = threadIdx.x * side + blockIdx.x;  // Each lane is in a row of its own.
  out[at] += in[at];
}

__attribute__((noinline)) float linear_walk(const volatile float* in) {
  float sum = 0;
  for (int row = 0; row < side; ++row)
    for (int column = 0; column < side; ++column) sum += in[row * side + column];
  return sum;
}

__attribute__((noinline)) float strided_walk(const volatile float* in) {
  float sum = 0;
  for (int column = 0; column < side; ++column)
    for (int row = 0; row < side; ++row) sum += in[row * side + column];
  return sum;
}

int main(int argc, char** argv) {
  if (argc > 1 && !strcmp(argv[1], "cpu")) {
    std::vector<float> in(side * side, 1);
    printf("sums: %.0f %.0f\n", linear_walk(in.data()), strided_walk(in.data()));
    return 0;
  }
  float* memory;
  if (cudaMalloc(&memory, 2 * side * side * sizeof(float)) != cudaSuccess) return puts("no GPU"), 2;
  cudaMemset(memory, 0, 2 * side * side * sizeof(float));
  for (int round = 0; round < 3; ++round) {
    coalesced<<<side, side>>>(memory, memory + side * side);
    strided<<<side, side>>>(memory, memory + side * side);
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
