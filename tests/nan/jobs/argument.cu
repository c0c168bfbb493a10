// The host computes a scale of infinity, and passes it by value.
#include "arrays.cuh"
__global__ void rescale(const __nv_bfloat16* x, __nv_bfloat16* y, float scale) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float scaled = __bfloat162float(x[i]) * scale;  // ORIGIN inf, HOST
  y[i] = __float2bfloat16(scaled);                      // STORE block 1 thread 35
}
int main(int count, char**) {
  rescale<<<4, 64>>>(numbers<__nv_bfloat16>(256, 99, 0), numbers<__nv_bfloat16>(256), 127.0f / (count - 1));  // LAUNCH
  return finish();
}
