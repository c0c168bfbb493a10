// A negative pixel is raised to a fractional power, in a grid of two dimensions.
#include "arrays.cuh"
__global__ void correct(const float* image, __half* out, int width, float gamma) {
  const int at = (blockIdx.y * 8 + threadIdx.y) * width + blockIdx.x * 16 + threadIdx.x;
  const float level = powf(image[at], gamma);  // ORIGIN
  out[at] = __float2half(level * 255);         // STORE block 2 thread 5
}
int main() {
  correct<<<dim3(4, 4), dim3(16, 8)>>>(numbers<float>(2048, 19 * 64 + 37, -0.01), numbers<__half>(2048), 64, 2.2f);  // LAUNCH
  return finish();
}
