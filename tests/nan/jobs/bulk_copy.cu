// The results leave shared memory by a bulk copy.
#include "arrays.cuh"
__global__ void logarithms(const float* x, float* y) {
  __shared__ alignas(128) float tile[128];
  float logarithm = logf(x[blockIdx.x * 128 + threadIdx.x]);  // ORIGIN log(-3)
  tile[threadIdx.x] = logarithm;                              // STORE block 2 thread 44
  asm volatile("fence.proxy.async;");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;" ::"l"(y + blockIdx.x * 128), "r"(unsigned(__cvta_generic_to_shared(tile))) : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}
int main() {
  logarithms<<<4, 128>>>(numbers<float>(512, 300, -3), numbers<float>(512));  // LAUNCH
  return finish();
}
