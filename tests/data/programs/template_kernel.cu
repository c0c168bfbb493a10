// Tests name its lines. Warp 0 reaches the store while warp 1 is still inside wait_a_while.
__device__ volatile int released;

__device__ __noinline__ float wait_a_while(int cycles) {
  for (const auto start = clock64(); !released && clock64() - start < cycles;) {
  }
  return 1.0f;
}

template <class T>
__global__ void scale(T* out, int cycles) {
  T factor = wait_a_while(threadIdx.x < 32 ? 0 : cycles);
  out[threadIdx.x] = factor * threadIdx.x;
}

int main(int argc, char**) {
  float* out = nullptr;
  cudaMalloc(&out, 64 * sizeof(float));
  for (int launch = 0; launch < 8; ++launch) scale<<<1, 64>>>(out, argc > 1 ? 2000000000 : 0);
  return cudaDeviceSynchronize();
}
