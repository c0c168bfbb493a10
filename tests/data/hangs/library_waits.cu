// Hangs inside cooperative groups and libcu++: library_waits NAME. Tests find the lines by their @tags.
#include <cooperative_groups.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>

#include "launch.cuh"

namespace groups = cooperative_groups;

__global__ void __cluster_dims__(2, 1, 1) cluster_sync(volatile int* flag) {
  if (blockIdx.x == 3 && threadIdx.x >= 32) {
    while (*flag == 0) {}  // @cluster_spin
  }
  groups::this_cluster().sync();  // @cluster_sync
  flag[8] = 1;
}

__global__ void grid_sync(int* out) {
  if (blockIdx.x == 2) return;
  groups::this_grid().sync();  // @grid_sync
  out[threadIdx.x] = 1;
}

__global__ void barrier_count(int* out) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  if (threadIdx.x >= 70) return;
  barrier.arrive_and_wait();  // @arrive_and_wait
  out[threadIdx.x] = 1;
}

__global__ void atomic_wait(int* flags) {
  cuda::atomic_ref<int, cuda::thread_scope_device>(flags[5]).wait(0);  // @atomic_wait
  flags[8] = 1;
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> gate(0);

__global__ void semaphore(int* out) {
  gate.acquire();  // @semaphore
  out[0] = 1;
}

int main(int argc, char** argv) {
  auto is = [&](const char* name) { return argc > 1 && !strcmp(argv[1], name); };
  int* memory = zeroed_memory();
  if (!memory) return puts("no GPU"), 2;
  void* arguments[] = {&memory};
  if (is("cluster_sync")) cluster_sync<<<4, 64>>>(memory);
  if (is("grid_sync")) cudaLaunchCooperativeKernel(reinterpret_cast<void*>(grid_sync), 4, 64, arguments);
  if (is("barrier_count")) barrier_count<<<2, 96>>>(memory);
  if (is("atomic_wait")) atomic_wait<<<4, 64>>>(memory);
  if (is("semaphore")) semaphore<<<4, 1>>>(memory);
  return wait_for_ever();
}
