// Kernels whose resources are known from their source.
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int doubled(int n) { return 2 * n; }

__global__ void recursive(int* out) { out[1] = fibonacci(out[0]); }
__global__ void calls_a_leaf(int* out) { out[1] = doubled(out[0]); }

__global__ void big_array(int* out) {
  int copy[2000];
  for (int i = 0; i < 2000; ++i) copy[i] = out[i];
  out[0] = copy[out[1]];
}

namespace tiles {
template <int Count>
__global__ void reverse(int* out) {
  __shared__ int tile[Count];
  tile[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[Count - 1 - threadIdx.x];
}
template __global__ void reverse<32>(int*);
template __global__ void reverse<64>(int*);
}  // namespace tiles

__device__ __forceinline__ void store(int* out) { out[0] = 42; }
extern "C" __global__ void plain(int* out) { store(out); }

int main() {}
