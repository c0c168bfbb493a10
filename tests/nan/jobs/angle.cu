// A cosine a little above 1, in a function that is not inlined.
#include "arrays.cuh"
__device__ __noinline__ float angle_of(float cosine) {
  float angle = acosf(cosine);  // ORIGIN
  return angle * 57.3f;
}
__global__ void angles(const float* x, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = angle_of(x[i] * 0.5f);  // STORE block 2 thread 2
}
int main() {
  angles<<<4, 64>>>(numbers<float>(256, 130, 2.001), numbers<float>(256));  // LAUNCH
  return finish();
}
