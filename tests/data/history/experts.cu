// Kernels for experts.py, which calls them through ctypes so that its dumps hold no code of PyTorch's.
#include <cuda_fp16.h>

__global__ void take_rows(const __half* weights, const int* choice, __half* out) {
  out[blockIdx.x * 128 + threadIdx.x] = weights[choice[blockIdx.x] * 128L + threadIdx.x];  // the load
}
__global__ void fill(float* values) { values[threadIdx.x] = 1; }
__global__ void pause() {
  for (int count = 0; count < 300; ++count) __nanosleep(1000000);
}

extern "C" void launch_take_rows(const __half* weights, const int* choice, __half* out, cudaStream_t stream) {
  take_rows<<<64, 128, 0, stream>>>(weights, choice, out);
}
extern "C" void launch_fill(float* values, cudaStream_t stream) { fill<<<1, 64, 0, stream>>>(values); }
extern "C" void launch_pause(cudaStream_t stream) { pause<<<1, 1, 0, stream>>>(); }
