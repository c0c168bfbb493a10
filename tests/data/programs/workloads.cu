// Jobs that keep the GPU fully busy for about SECONDS, healthy or not: workloads NAME SECONDS.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

__global__ void compute(float* out, long rounds) {
  float x = threadIdx.x;
  for (long n = 0; n < rounds; ++n) x = x * 0.999f + 1;
  out[threadIdx.x] = x;
}

// Waits as a collective does for its peers, but only so long.
__global__ void wait_briefly(volatile float* flag, long cycles) {
  for (long start = clock64(); flag[2000] == 0 && clock64() - start < cycles;) {}
}

__global__ void wait_for_ever(volatile float* flag) {
  while (flag[2000] == 0) {}
}

int main(int argc, char** argv) {
  auto is = [&](const char* name) { return argc > 2 && !strcmp(argv[1], name); };
  float* memory;
  if (argc < 3 || cudaMalloc(&memory, 1 << 20) != cudaSuccess) return puts("no GPU"), 2;
  cudaMemset(memory, 0, 1 << 20);
  const double seconds = atof(argv[2]);
  const long per_second = 400000000;  // Rounds of compute on an H100, roughly.
  cudaStream_t stream, other;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  compute<<<1, 32>>>(memory, 1);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();

  if (is("short")) for (int n = 0; n < seconds * 20000; ++n) compute<<<132, 128, 0, stream>>>(memory, per_second / 20000);
  if (is("tiny")) for (int n = 0; n < seconds * 400000; ++n) compute<<<1, 32, 0, stream>>>(memory, 1);
  if (is("queued")) for (int n = 0; n < seconds * 10; ++n) compute<<<132, 128, 0, stream>>>(memory, per_second / 10);
  if (is("waits")) for (int n = 0; n < seconds * 2; ++n) wait_briefly<<<1, 32, 0, stream>>>(memory, 1000000000);
  if (is("slow") || is("slow_then_fault")) compute<<<132, 128, 0, stream>>>(memory, per_second * seconds);
  if (is("slow_then_fault")) wait_briefly<<<1, 32, 0, stream>>>(memory + (1L << 36), 1);
  if (is("graphs")) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int n = 0; n < 100; ++n) compute<<<132, 128, 0, stream>>>(memory, per_second / 1000);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph);
    for (int n = 0; n < seconds * 10; ++n) cudaGraphLaunch(ready, stream);
  }
  if (is("hang_polled") || is("hang_beside_work")) wait_for_ever<<<1, 32, 0, stream>>>(memory);
  while (is("hang_polled") && cudaStreamQuery(stream) == cudaErrorNotReady) {}
  while (is("hang_beside_work") && cudaStreamSynchronize(other) == cudaSuccess) compute<<<1, 32, 0, other>>>(memory, 100000);

  const cudaError_t result = cudaDeviceSynchronize();
  printf("%s after %.2f s\n", cudaGetErrorName(result),
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return result != cudaSuccess;
}
