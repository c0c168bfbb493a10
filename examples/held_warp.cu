// The first warp lets the other three finish, and then one of its threads traps.
#include <cstdio>

__device__ int finished;

__global__ void last_warp_traps() {
  int tid = threadIdx.x;
  if (tid < 32) {
    while (*(volatile int*)&finished < 96) {}
    for (int nap = 0; nap < 100; ++nap) __nanosleep(10000);  // They have yet to exit.
    __syncwarp();
    if (tid == 15) {
      __trap();
    }
  }
  printf("done %d\n", tid);
  atomicAdd(&finished, 1);
}

int main() {
  last_warp_traps<<<1, 128>>>();
  return cudaDeviceSynchronize() != cudaSuccess;
}
