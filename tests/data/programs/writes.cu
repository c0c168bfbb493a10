// One thread of the third launch writes out[1], which is not its own.
__global__ void poke(float* out, int round) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  out[round == 2 && thread == 37 ? 1 : 64 + thread] = round;
}

int main() {
  float* out = nullptr;
  cudaMalloc(&out, 128 * sizeof *out);
  cudaMemset(out, 0, 128 * sizeof *out);
  for (int round = 0; round < 4; ++round) poke<<<2, 32>>>(out, round);
  return cudaDeviceSynchronize();
}
