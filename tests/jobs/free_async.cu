// True cause: the buffer is freed on the copy stream, which doesn't wait for the compute stream that still needs it.
// Right answer: the kernel launched at the blamed line reads the buffer that cudaFreeAsync freed.
// After https://github.com/JuliaGPU/CUDA.jl/issues/780
#include <cstdio>

__global__ void earlier_work() {
  for (int step = 0; step < 500; ++step) __nanosleep(1000000);
}
__global__ void total(const float* values, float* sum) { atomicAdd(sum, values[blockIdx.x * 256 + threadIdx.x]); }

int main() {
  cudaStream_t copy, compute;
  cudaStreamCreateWithFlags(&copy, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking);
  float *sum, *batch;
  cudaMalloc(&sum, 1024);
  total<<<1, 1>>>(sum, sum);
  cudaDeviceSynchronize();
  cudaMallocAsync(&batch, 64 << 20, copy);
  cudaMemsetAsync(batch, 0, 64 << 20, copy);
  cudaStreamSynchronize(copy);
  earlier_work<<<1, 1, 0, compute>>>();
  total<<<256, 256, 0, compute>>>(batch, sum);  // blamed
  cudaFreeAsync(batch, copy);
  cudaStreamSynchronize(copy);
  const auto error = cudaStreamSynchronize(compute);
  puts(cudaGetErrorString(error));
  return error != cudaSuccess;
}
