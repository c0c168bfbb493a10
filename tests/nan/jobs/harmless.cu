// SILENT: a NaN that is thrown away, a mask of -inf, and integers with a NaN's bits.
#include <climits>

#include "arrays.cuh"
__global__ void discard(const float* x, float* y) {
  float root = sqrtf(x[threadIdx.x] - 1);
  y[threadIdx.x] = isnan(root) ? 0 : root;
}
__global__ void mask(const float* x, float* y) { y[threadIdx.x] = threadIdx.x % 2 ? 2 * x[threadIdx.x] : -INFINITY; }
__global__ void integers(const float* x, int* out, short* shorts, int bits) {
  out[threadIdx.x] = x[threadIdx.x] > 1 ? INT_MAX : 0x7fc00000;
  out[64 + threadIdx.x] = bits - threadIdx.x;
  out[128 + threadIdx.x] = int(x[threadIdx.x] * -3);
  shorts[threadIdx.x] = -1;
}
__global__ void best(const float* x, float2* pairs) {
  __shared__ float values[64];
  __shared__ int indexes[64];
  values[threadIdx.x] = x[threadIdx.x] * 3;
  indexes[threadIdx.x] = x[threadIdx.x] > 1 ? int(threadIdx.x) : -1;
  __syncthreads();
  pairs[threadIdx.x] = {values[63 - threadIdx.x], __int_as_float(indexes[63 - threadIdx.x])};
}
__global__ void doubles(const double* x, double* y) { y[threadIdx.x] = x[threadIdx.x] > 1 ? 1 - 1e-15 * x[threadIdx.x] : x[threadIdx.x] / 3; }
int main() {
  float *x = numbers<float>(64), *y = numbers<float>(256);
  discard<<<1, 64>>>(x, y);
  mask<<<1, 64>>>(x, y);
  integers<<<1, 64>>>(x, numbers<int>(192), numbers<short>(64), -1);
  best<<<1, 64>>>(x, (float2*)y);
  doubles<<<1, 64>>>(numbers<double>(64), numbers<double>(64));
  return finish();
}
