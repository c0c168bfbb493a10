// Barriers that lack a partner, one kernel each: barriers race|warp_race|branch|hang|sound
#include <cstdio>
#include <cstring>

constexpr int threads = 256;

// The first four warps skip the barrier, and read before the others have written. Nothing hangs: the sum is wrong.
__global__ void race(int* sum) {
  __shared__ int tile[threads];
  int tid = threadIdx.x;
  if (tid >= 128) __nanosleep(20000);
  tile[tid] = 1;
  if (tid >= 128) __syncthreads();
  atomicAdd(sum, tile[threads - 1 - tid]);
}

// Neighbouring lanes swap values with no __syncwarp().
__global__ void warp_race(int* sum) {
  __shared__ volatile int tile[threads];
  int tid = threadIdx.x;
  tile[tid] = 1;
  atomicAdd(sum, tile[tid ^ 1]);
}

// The barrier is inside the branch, so from the fourth round only some lanes of warp 0 reach it.
__global__ void branch(int* sum) {
  __shared__ int part[threads];
  int tid = threadIdx.x;
  part[tid] = 1;
  __syncthreads();
  for (int stride = threads / 2; stride > 0; stride /= 2) {
    if (tid < stride) {
      part[tid] += part[tid + stride];
      __syncthreads();
    }
  }
  int total = __shfl_sync(0xffffffff, part[0], 0);
  if (tid == 0) atomicAdd(sum, total);
}

// Warp 0 has a barrier that the others lack, and they wait for the flag that it would set afterwards.
__global__ void hang(int* sum) {
  __shared__ volatile int ready;
  int tid = threadIdx.x;
  if (tid == 0) ready = 0;
  __syncthreads();
  if (tid < 32) {
    __syncthreads();
    ready = 1;
  }
  while (!ready) {}
  atomicAdd(sum, 1);
}

__global__ void sound(int* sum) {
  __shared__ int tile[threads];
  int tid = threadIdx.x;
  tile[tid] = 1;
  __syncthreads();
  atomicAdd(sum, tile[threads - 1 - tid]);
}

int main(int argc, char** argv) {
  const char* name = argc > 1 ? argv[1] : "sound";
  int* sum;
  cudaMallocManaged(&sum, sizeof(int));
  *sum = 0;
  if (!strcmp(name, "race")) race<<<1, threads>>>(sum);
  if (!strcmp(name, "warp_race")) warp_race<<<1, threads>>>(sum);
  if (!strcmp(name, "branch")) branch<<<1, threads>>>(sum);
  if (!strcmp(name, "hang")) hang<<<1, threads>>>(sum);
  if (!strcmp(name, "sound")) sound<<<1, threads>>>(sum);
  cudaError_t error = cudaDeviceSynchronize();
  if (error != cudaSuccess) return printf("%s\n", cudaGetErrorName(error)), 1;
  printf("the sum is %d, and should be %d\n", *sum, threads);
  return *sum != threads;
}
