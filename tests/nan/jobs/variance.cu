// The one-pass variance goes below zero where the mean is too large.
#include "arrays.cuh"
__global__ void deviation(const float* sums, const float* squares, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float variance = squares[i] * 4 - sums[i] * sums[i];
  float root = sqrtf(variance / 2 + 1);  // ORIGIN sqrt(-
  out[i] = 2 * root;                     // STORE block 2 thread 44
}
int main() {
  deviation<<<8, 128>>>(numbers<float>(1024, 300, 50), numbers<float>(1024), numbers<float>(1024));  // LAUNCH
  return finish();
}
