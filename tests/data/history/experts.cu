// Kernels for experts.py, which calls them through ctypes so that its dumps hold no code of PyTorch's.
#include <cuda_fp16.h>

#include <cassert>

__global__ void take_rows(const __half* weights, const int* choice, __half* out) {
  out[blockIdx.x * 128 + threadIdx.x] = weights[choice[blockIdx.x] * 128L + threadIdx.x];  // the load
}
__global__ void fill(float* values) { values[threadIdx.x] = 1; }
__global__ void pause() {
  for (int count = 0; count < 300; ++count) __nanosleep(1000000);
}
__global__ void take_logarithms(int count, float* shares) {
  float share = 0.5f;
  if (threadIdx.x < count) share = shares[threadIdx.x];
  assert(share >= 0 && share <= 1);
  if (threadIdx.x < count) shares[threadIdx.x] = logf(share);
}

extern "C" void launch_take_rows(const __half* weights, const int* choice, __half* out, cudaStream_t stream) {
  take_rows<<<64, 128, 0, stream>>>(weights, choice, out);
}
extern "C" void launch_fill(float* values, cudaStream_t stream) { fill<<<1, 64, 0, stream>>>(values); }
extern "C" void launch_take_logarithms(float* shares, cudaStream_t stream) {
  take_logarithms<<<1, 64, 0, stream>>>(50, shares);
}
extern "C" void launch_pause(cudaStream_t stream) { pause<<<1, 1, 0, stream>>>(); }
