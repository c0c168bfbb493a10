// One kernel stores an infinity, and the next subtracts it from itself, two numbers at a time.
#include "arrays.cuh"
__global__ void square(const __nv_bfloat162* x, __nv_bfloat162* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = __hmul2(x[i], x[i]);  // INFINITY
}
__global__ void centre(const __nv_bfloat162* y, const __nv_bfloat162* mean, __nv_bfloat162* z) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  __nv_bfloat162 difference = __hsub2(y[i], mean[i]);  // ORIGIN inf
  z[i] = difference;                                   // STORE block 1 thread 36
}
int main() {
  auto* x = (__nv_bfloat162*)numbers<__nv_bfloat16>(512, 200, 1e30);
  auto* y = (__nv_bfloat162*)numbers<__nv_bfloat16>(512);
  square<<<4, 64>>>(x, y);
  centre<<<4, 64>>>(y, y, x);  // LAUNCH
  return finish();
}
