// Shared, local, constant and generic memory, atomics, asynchronous copies and clusters.
#include <cooperative_groups.h>

#include "corpus.cuh"

__global__ void shared_read(int* out, const int* slots) {
  __shared__ int tile[128];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[slots[threadIdx.x]];  // fault: shared_read
}
CASE(shared_read) {
  guilty_thread(at(0), at(101));
  shared_read<<<1, 128>>>(zeros<int>(128), indexes<int>(128, 128, {{101, 70000}}));
}

__global__ void shared_negative(float* out, int back) {
  __shared__ float tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[int(threadIdx.x) - (threadIdx.x == 6 ? back : 0)];  // fault: shared_negative
}
CASE(shared_negative) {
  guilty_thread(at(0), at(6));
  shared_negative<<<1, 64>>>(zeros<float>(64), 5000);
}

__global__ void dynamic_shared(double* out) {
  extern __shared__ double cells[];
  cells[threadIdx.x * 16] = threadIdx.x;  // fault: dynamic_shared
  __syncthreads();
  out[threadIdx.x] = cells[threadIdx.x];
}
CASE(dynamic_shared) {
  for (unsigned t = 56; t < 64; ++t) guilty_thread(at(0), at(t));
  dynamic_shared<<<1, 64, 56 * 16 * sizeof(double)>>>(zeros<double>(64));
}

__global__ void shared_misaligned(long* out, int skew) {
  __shared__ __align__(16) char bytes[1024];
  *reinterpret_cast<long*>(bytes + threadIdx.x * 8 + (threadIdx.x == 44 ? skew : 0)) = threadIdx.x;  // fault: shared_misaligned
  __syncthreads();
  out[threadIdx.x] = reinterpret_cast<long*>(bytes)[63 - threadIdx.x];
}
CASE(shared_misaligned) {
  guilty_thread(at(0), at(44));
  shared_misaligned<<<1, 64>>>(zeros<long>(64), 4);
}

__global__ void shared_histogram(int* out, const int* values) {
  __shared__ int bins[64];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < 640; i += 64) atomicAdd(&bins[values[i]], 1);  // fault: shared_histogram
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}
CASE(shared_histogram) {
  guilty_thread(at(0), at(12));
  shared_histogram<<<1, 64>>>(zeros<int>(64), indexes<int>(640, 64, {{4 * 64 + 12, 100000}}));
}

__global__ void local_array(int* out, const int* slots) {
  int scratch[24];
  for (int i = 0; i < 24; ++i) scratch[i] = out[i];
  scratch[slots[threadIdx.x]] = 7;  // fault: local_array
  out[threadIdx.x] = scratch[slots[threadIdx.x + 64]], linger();
}
CASE(local_array) {
  guilty_thread(at(0), at(47));
  local_array<<<1, 64>>>(zeros<int>(64), indexes<int>(128, 24, {{47, -300000}}));
}

__constant__ float coefficients[64];
__global__ void constant_index(float* out, const int* slots) {
  out[threadIdx.x] = coefficients[slots[threadIdx.x]];  // fault: constant_index
}
CASE(constant_index) {
  guilty_thread(at(0), at(8));
  constant_index<<<1, 32>>>(zeros<float>(32), indexes<int>(32, 64, {{8, 1 << 29 | 15000}}));
}

__device__ int device_table[256];
__global__ void device_variable(int* out, long big) {
  out[threadIdx.x] = device_table[threadIdx.x == 23 ? big : threadIdx.x];  // fault: device_variable
}
CASE(device_variable) {
  int *out = zeros<int>(64), *table = nullptr;
  cudaGetSymbolAddress(reinterpret_cast<void**>(&table), device_table);
  guilty(at(0), at(23), table + far);
  device_variable<<<1, 64>>>(out, far);
}

// Lanes in the shared window lie far from the others, and are innocent.
__global__ void generic_mixed(int* out, int* table, long big) {
  __shared__ int tile[32];
  tile[threadIdx.x] = 1;
  __syncthreads();
  int* volatile source = threadIdx.x % 8 == 1 ? tile + threadIdx.x : table + (threadIdx.x == 18 ? big : threadIdx.x);
  out[threadIdx.x] = *source;  // fault: generic_mixed
}
CASE(generic_mixed) {
  int* table = zeros<int>(32);
  guilty(at(0), at(18), table + far);
  generic_mixed<<<1, 32>>>(zeros<int>(32), table, far);
}

__global__ void atomic_result(int* out, int* counters, const int* keys) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = atomicAdd(counters + keys[i], i);  // fault: atomic_result
}
CASE(atomic_result) {
  int* counters = zeros<int>(64);
  guilty(at(1), at(1), counters + 1700000000);
  atomic_result<<<2, 64>>>(zeros<int>(128), counters, indexes<int>(128, 64, {{65, 1700000000}}));
}

__global__ void atomic_swap(unsigned long long* table, const long* keys) {
  long slot = keys[threadIdx.x];
  while (atomicCAS(table + slot, 0, threadIdx.x + 1) != 0) ++slot;  // fault: atomic_swap
}
CASE(atomic_swap) {
  auto* table = zeros<unsigned long long>(1024);
  guilty(at(0), at(61), table + far);
  atomic_swap<<<1, 64>>>(table, indexes<long>(64, 40, {{61, far}}));
}

__global__ void atomic_misaligned(char* bytes) {
  atomicAdd(reinterpret_cast<double*>(bytes + threadIdx.x * 8 + (threadIdx.x == 14) * 4), 1.0);  // fault: atomic_misaligned
  linger();
}
CASE(atomic_misaligned) {
  char* bytes = zeros<char>(1024);
  guilty(at(0), at(14), bytes + 14 * 8 + 4);
  atomic_misaligned<<<1, 32>>>(bytes);
}

__global__ void async_source(float* out, const float4* in, const long* rows) {
  __shared__ float4 tile[64];
  unsigned slot = __cvta_generic_to_shared(tile + threadIdx.x);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(slot), "l"(in + rows[threadIdx.x]));  // fault: async_source
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x].y;
}
CASE(async_source) {
  float4* in = zeros<float4>(64);
  guilty(at(0), at(42), in + far);
  async_source<<<1, 64>>>(zeros<float>(64), in, indexes<long>(64, 64, {{42, far}}));
}

// A copy of no bytes reads nothing, wherever it points.
__global__ void async_zero_fill(float* out, const float4* in, const long* rows) {
  __shared__ float4 tile[32];
  unsigned slot = __cvta_generic_to_shared(tile + threadIdx.x);
  int bytes = threadIdx.x % 4 == 0 ? 0 : 16;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(slot), "l"(in + rows[threadIdx.x]), "r"(bytes));  // fault: async_zero_fill
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x].y;
}
CASE(async_zero_fill) {
  float4* in = zeros<float4>(64);
  guilty(at(0), at(15), in + far);
  async_zero_fill<<<1, 32>>>(zeros<float>(32), in, indexes<long>(32, 64, {{4, far * 2}, {15, far}}));
}

__global__ void async_destination(float* out, const float4* in, int big) {
  __shared__ float4 tile[64];
  unsigned slot = __cvta_generic_to_shared(tile + (threadIdx.x == 27 ? big : threadIdx.x));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(slot), "l"(in + threadIdx.x));  // fault: async_destination
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x].y;
}
CASE(async_destination) {
  guilty_thread(at(0), at(27));
  async_destination<<<1, 64>>>(zeros<float>(64), zeros<float4>(64), 30000);
}

__global__ void matrix_load(unsigned* out, int skew) {
  __shared__ __align__(16) short tile[32 * 16];
  for (int i = threadIdx.x; i < 512; i += 32) tile[i] = i;
  __syncthreads();
  // With .x2 only the first 16 lanes give addresses.
  unsigned row = __cvta_generic_to_shared(tile + threadIdx.x * 8 + (threadIdx.x == 10 ? skew : 0)), a, b;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];" : "=r"(a), "=r"(b) : "r"(row));  // fault: matrix_load
  out[threadIdx.x] = a + b;
}
CASE(matrix_load) {
  guilty_thread(at(0), at(10));
  matrix_load<<<1, 32>>>(zeros<unsigned>(32), 2);
}
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__global__ void __cluster_dims__(2, 1, 1) cluster_global(int* out, const int* table, const long* rows) {
  auto cluster = cooperative_groups::this_cluster();
  __shared__ long staged[32];
  staged[threadIdx.x] = rows[blockIdx.x * 32 + threadIdx.x];
  cluster.sync();
  long row = cluster.map_shared_rank(staged, cluster.block_rank() ^ 1)[threadIdx.x];
  out[blockIdx.x * 32 + threadIdx.x] = table[row];  // fault: cluster_global
  cluster.sync();
}
CASE(cluster_global) {
  int* table = zeros<int>(64);
  guilty(at(3), at(9), table + far);
  cluster_global<<<4, 32>>>(zeros<int>(128), table, indexes<long>(128, 64, {{2 * 32 + 9, far}}));
}

__global__ void __cluster_dims__(2, 1, 1) cluster_shared(int* out, int big) {
  auto cluster = cooperative_groups::this_cluster();
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  cluster.sync();
  int* theirs = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1);
  out[threadIdx.x] = theirs[blockIdx.x == 1 && threadIdx.x == 25 ? big : threadIdx.x];  // fault: cluster_shared
  cluster.sync();
}
CASE(cluster_shared) {
  guilty_thread(at(1), at(25));
  cluster_shared<<<2, 32>>>(zeros<int>(32), 100000);
}

__global__ void __cluster_dims__(2, 1, 1) cluster_rank(int* out, int rank) {
  auto cluster = cooperative_groups::this_cluster();
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  cluster.sync();
  int* theirs = cluster.map_shared_rank(tile, blockIdx.x == 0 && threadIdx.x == 13 ? rank : 1);
  out[threadIdx.x] = theirs[threadIdx.x];  // fault: cluster_rank
  cluster.sync();
}
CASE(cluster_rank) {
  guilty_thread(at(0), at(13));
  cluster_rank<<<2, 32>>>(zeros<int>(32), 5);
}

__global__ void bulk_copy(int* out, const int* in) {
  __shared__ __align__(16) int tile[64];
  __shared__ unsigned long long barrier;
  unsigned to = __cvta_generic_to_shared(tile), bar = __cvta_generic_to_shared(&barrier);
  if (threadIdx.x == 3) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(bar));
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" ::"r"(bar));
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(to), "l"(in), "r"(bar));  // fault: bulk_copy
  }
  linger();
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];
}
CASE(bulk_copy) {
  int* in = zeros<int>(64) + far;
  guilty(at(0), at(3), in);
  bulk_copy<<<1, 64>>>(zeros<int>(64), in);
}
#endif
