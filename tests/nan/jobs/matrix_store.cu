// The results go to shared memory by stmatrix, and leave by a bulk copy.
#include "arrays.cuh"
__global__ void roots(const __half2* x, __half2* y) {
  __shared__ alignas(128) unsigned tile[128];
  unsigned words[4];
  for (int i = 0; i < 4; ++i) {
    __half2 root = h2sqrt(x[threadIdx.x * 4 + i]);  // ORIGIN sqrt(-3)
    words[i] = *reinterpret_cast<unsigned*>(&root);
  }
  const unsigned start = __cvta_generic_to_shared(tile);
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(start + threadIdx.x * 16), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]) : "memory");  // STORE block 0 thread 5
  asm volatile("fence.proxy.async;");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;" ::"l"(y), "r"(start) : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}
int main() {
  roots<<<1, 32>>>((__half2*)numbers<__half>(256, 45, -3), (__half2*)numbers<__half>(256));  // LAUNCH
  return finish();
}
