// The data had a NaN before it came to the GPU.
#include "arrays.cuh"
__constant__ float gains[4] = {1, 2, 3, 4};
__device__ float bias = 0.5f;
__global__ void scale(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i] * gains[i % 4] + bias;  // STORE block 3 thread 8, HOST
}
int main() {
  scale<<<4, 64>>>(numbers<float>(256, 200, NAN), numbers<float>(256));  // LAUNCH
  return finish();
}
