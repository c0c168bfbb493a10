// An optimiser in half precision, whose epsilon rounds to 0. It updates its arrays in place.
#include "arrays.cuh"
__global__ void step(__half* weights, const __half* mean, const __half* square, __half epsilon, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const __half update = mean[i] / (hsqrt(square[i]) + epsilon);  // ORIGIN 0 / 0
    weights[i] -= update * __half(0.01f);                          // STORE block 1 thread 13
  }
}
int main() {
  step<<<2, 64>>>(numbers<__half>(1024), numbers<__half>(1024, 333, 0), numbers<__half>(1024, 333, 0), __half(1e-8f), 1024);  // LAUNCH
  return finish();
}
