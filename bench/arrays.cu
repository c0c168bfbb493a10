// arrays [LAUNCHES CYCLES]: fills 64 MB, launches that many kernels of that length, and then launches `use`.
#include <cstdlib>

constexpr int count = 16 << 20;

__global__ void fill(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x; }

__global__ void use(float* values) { values[0] += 1; }

__global__ void layer(long cycles) {
  for (const long start = clock64(); clock64() - start < cycles;) {
  }
}

int main(int words, char** word) {
  float* values = nullptr;
  cudaMalloc(&values, count * sizeof *values);
  fill<<<count / 256, 256>>>(values);
  for (int launch = words > 1 ? std::atoi(word[1]) : 0; launch > 0; --launch) layer<<<1, 32>>>(std::atol(word[2]));
  use<<<1, 1>>>(values);
  return cudaDeviceSynchronize();
}
