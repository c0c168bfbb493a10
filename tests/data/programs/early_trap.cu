// Warp 0 traps before a barrier, while warp 1 waits there and runs on through the arithmetic after it.
__global__ void early_trap(float* out, float seed) {
  __shared__ float partial[64];
  if (threadIdx.x < 32) {
    for (int nap = 0; nap < 100; ++nap) __nanosleep(10000);
    if (seed > 0) __trap();
  }
  partial[threadIdx.x] = seed;
  __syncthreads();
  float value = seed * threadIdx.x;
  value = value * value + seed;
  out[threadIdx.x] = value * partial[63 - threadIdx.x];
}

int main() {
  float* out;
  cudaMalloc(&out, 64 * sizeof(float));
  early_trap<<<1, 64>>>(out, 1);
  return cudaDeviceSynchronize() != cudaSuccess;
}
