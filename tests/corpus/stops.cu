// Traps, asserts, overflowed stacks and wild calls.
#include <cassert>

#include "corpus.cuh"

__global__ void trap_lanes(int* out, const int* flags) {
  int i = threadIdx.y * blockDim.x + threadIdx.x;
  if (flags[i] != 0) __trap();  // fault: trap_lanes
  out[i] = i;
}
CASE(trap_lanes) {
  guilty_thread(at(0), at(5, 4));
  guilty_thread(at(0), at(2, 6));
  trap_lanes<<<1, dim3(8, 8)>>>(zeros<int>(64), indexes<int>(64, 1, {{37, 1}, {50, 1}}));
}

__device__ __noinline__ int checked(const int* values, int i, int n) {
  assert(i < n && "index out of range");  // fault: assert_in_call
  return values[i];
}
__global__ void assert_in_call(int* out, const int* slots, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = checked(out, slots[i], n);
}
CASE(assert_in_call) {
  guilty_thread(at(1), at(7));
  guilty_thread(at(1), at(29));
  assert_in_call<<<2, 64>>>(zeros<int>(128), indexes<int>(128, 100, {{71, 100}, {93, 500}}), 100);
}

__global__ void second_assert(float* values, int n) {
  assert(n > 0);
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    assert(values[i] >= 0);  // fault: second_assert
    assert(values[i] < 1000);
    values[i] = sqrtf(values[i]);
  }
}
CASE(second_assert) {
  guilty_thread(at(0), at(52));
  second_assert<<<1, 64>>>(indexes<float>(640, 900, {{3 * 64 + 52, -1.f}}), 640);
}

__device__ __noinline__ int walk(const int* parents, int node) { volatile int path[16]; path[node % 16] = node; return node == 0 ? 0 : walk(parents, parents[node]) + path[node % 16]; }  // fault: endless_recursion
__global__ void endless_recursion(int* out, const int* parents) { out[threadIdx.x] = walk(parents, threadIdx.x); }
CASE(endless_recursion) {
  guilty_thread(at(0), at(41));
  endless_recursion<<<1, 64>>>(zeros<int>(64), indexes<int>(64, 1, {{41, 41}}));
}

using Step = int (*)(int);
__device__ int twice(int x) { return 2 * x; }
__device__ int thrice(int x) { return 3 * x; }
__device__ Step steps[2] = {twice, thrice};
__global__ void wild_call(int* out, long offset) {
  Step step = steps[threadIdx.x % 2];
  if (threadIdx.x == 28) step = reinterpret_cast<Step>(reinterpret_cast<long>(step) + offset);
  out[threadIdx.x] = step(threadIdx.x);  // fault: wild_call
}
CASE(wild_call) {
  guilty_thread(at(0), at(28));
  wild_call<<<1, 32>>>(zeros<int>(32), far);
}
