// Wrong numbers with no crash: a table of waves, in which each row is scaled to a peak of 1.
//   nvcc -O3 -lineinfo -arch=native waves.cu -o waves && ./waves [ROUNDS]
#include <cuda_bf16.h>

#include <cstdio>
#include <cstdlib>

constexpr int rows = 96, columns = 200, tile = 32;

__global__ void waves(float* out, __nv_bfloat16* gain, int round) {
  const int row = blockIdx.y * tile + threadIdx.y, column = blockIdx.x * tile + threadIdx.x;
  if (column >= columns) return;
  const float amplitude = (row - 37) / 8.0f;
  out[row * columns + column] = amplitude * sinf((column + row + round) / 16.0f);
  if (column == 0) gain[row] = amplitude;
}

__global__ void normalise(float* out) {
  __shared__ unsigned peak;
  if (threadIdx.x == 0) peak = 0;
  __syncthreads();
  float* const element = out + blockIdx.x * columns + threadIdx.x;
  atomicMax(&peak, __float_as_uint(fabsf(*element)));
  __syncthreads();
  *element /= __uint_as_float(peak);  // BUG: row 37 is all zeros
}

__global__ void report(const float* out, const __nv_bfloat16* gain) {
  printf("out[0][0] = %g, gain[0] = %g\n", out[0], static_cast<float>(gain[0]));
}

int main(int count, char** words) {
  float* out = nullptr;
  __nv_bfloat16* gain = nullptr;
  cudaMalloc(&out, rows * columns * sizeof *out);
  cudaMalloc(&gain, rows * sizeof *gain);
  const dim3 blocks(columns / tile, rows / tile);  // BUG: rounds down, so columns 192 to 199 are never written
  for (int round = count > 1 ? std::atoi(words[1]) : 1; round-- > 0;) {
    cudaMemset(out, 0, rows * columns * sizeof *out);
    waves<<<blocks, dim3(tile, tile)>>>(out, gain, round);
    normalise<<<rows, columns>>>(out);
  }
  report<<<1, 1>>>(out, gain);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
