// The two faults of distributed shared memory. Run it with "gone" or "beyond".
#include <cooperative_groups.h>

#include <cstring>

namespace cg = cooperative_groups;

// Block 1 exits, and block 0 then reads its shared memory.
__global__ void read_gone(int* out) {
  __shared__ int tile[32];
  const auto cluster = cg::this_cluster();
  tile[threadIdx.x] = threadIdx.x;
  cluster.sync();
  if (cluster.block_rank() == 1) return;
  for (int pause = 0; pause < 20; ++pause) __nanosleep(1000000);
  out[threadIdx.x] = *static_cast<volatile int*>(cluster.map_shared_rank(tile + threadIdx.x, 1));
  __syncthreads();
  for (int pause = 0; pause < 20; ++pause) __nanosleep(1000000);
}

// Thread 5 of block 0 reads far past the end of block 1's shared memory.
__global__ void read_beyond(int* out, int far) {
  __shared__ int tile[32];
  const auto cluster = cg::this_cluster();
  tile[threadIdx.x] = threadIdx.x;
  cluster.sync();
  const int index = blockIdx.x == 0 && threadIdx.x == 5 ? far : threadIdx.x;
  out[threadIdx.x] = static_cast<volatile int*>(cluster.map_shared_rank(tile, 1))[index];
  cluster.sync();
}

int main(int count, char** words) {
  int* out = nullptr;
  cudaMalloc(&out, 32 * sizeof(int));
  // The cluster's size is set at the launch, so it is in no cubin.
  cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
  size.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t launch{2, 32, 0, nullptr, &size, 1};
  if (count > 1 && std::strcmp(words[1], "gone") == 0) {
    cudaLaunchKernelEx(&launch, read_gone, out);
  } else {
    cudaLaunchKernelEx(&launch, read_beyond, out, 40000);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
