// A healthy kernel with a loop to step through.
#include <cuda_runtime.h>

__global__ void stencil(float* out, int rounds) {
  __shared__ float tile[256];
  int tid = threadIdx.x;
  tile[tid] = tid;
  __syncthreads();
  float sum = tid;
  for (int round = 0; round < rounds; ++round) {
    float left = tile[(tid + 255 - round) % 256];
    float right = tile[(tid + 1 + round) % 256];
    sum += 0.5f * (left + right);
  }
  out[blockIdx.x * blockDim.x + tid] = sum;
}

int main() {
  float* out;
  if (cudaMalloc(&out, 1 << 20) != cudaSuccess) return 2;
  stencil<<<8, 256>>>(out, 100);
  return cudaDeviceSynchronize() != cudaSuccess;
}
