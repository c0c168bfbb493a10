// Faults whose evidence points at the wrong thread, space or launch.
#include "corpus.cuh"

// By the time that the warp stops, every lane's first index is wild.
__global__ void spent_indexes(float* out, long* rows, const long* columns) {
#pragma unroll 1
  for (int i = threadIdx.x; i < 128; i += 32) {
    out[rows[i] + columns[i]] = 2;  // fault: spent_indexes
    rows[i] = far * 64;
  }
  linger();
}
CASE(spent_indexes) {
  float* out = zeros<float>(64);
  guilty(at(0), at(11), out + far);
  spent_indexes<<<1, 32>>>(out, zeros<long>(128), indexes<long>(128, 64, {{43, far}}));
}

__global__ void find_shared_window(long* address) {
  __shared__ int word;
  *address = reinterpret_cast<long>(&word);
}
// The kernel has no shared memory, but the index carries its pointer to where that would be.
__global__ void into_shared_window(int* out, const int* table, long big) {
  out[threadIdx.x] = table[threadIdx.x == 6 ? big : threadIdx.x];  // fault: into_shared_window
}
CASE(into_shared_window) {
  long *found = zeros<long>(1), window = 0;
  find_shared_window<<<1, 1>>>(found);
  cudaMemcpy(&window, found, sizeof window, cudaMemcpyDeviceToHost);
  int* table = zeros<int>(32);
  const long big = (window + (5 << 24) - reinterpret_cast<long>(table)) / 4;
  guilty(at(0), at(6), table + big);
  into_shared_window<<<1, 32>>>(zeros<int>(32), table, big);
}

// The driver records this launch as one block.
__global__ void cooperative(int* out, const int* table, long big) {
  const bool is_bad = blockIdx.x == 2 && threadIdx.x == 9;
  out[threadIdx.x] = table[is_bad ? big * gridDim.x : 0];  // fault: cooperative
}
CASE(cooperative) {
  int *out = zeros<int>(32), *table = zeros<int>(32);
  long big = far;
  void* arguments[] = {&out, &table, &big};
  guilty(at(2), at(9), table + 7 * far);
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(cooperative), 7, 32, arguments);
}
