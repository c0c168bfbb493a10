// The NaN leaves its thread by an atomic sum.
#include "arrays.cuh"
__global__ void entropy(const float* p, float* total) {
  float x = p[blockIdx.x * blockDim.x + threadIdx.x];
  float term = x * logf(x);  // The compiler folds this product into the negation below.
  atomicAdd(total, -term);   // STORE block 3 thread 8, ORIGIN 0
}
int main() {
  entropy<<<4, 64>>>(numbers<float>(256, 200, 0), numbers<float>(1));  // LAUNCH
  return finish();
}
