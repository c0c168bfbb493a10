// True cause: a barrier across the grid needs every block to be resident, and 4,096 don't fit.
// Right answer: thread 0 of each resident block polls `arrived`, launched at the blamed line; the other blocks can't start.
__global__ void two_phases(float* values, unsigned* arrived) {
  values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) continue;
  }
  __syncthreads();
  values[blockIdx.x * blockDim.x + threadIdx.x] += values[0];
}

int main() {
  float* values;
  unsigned* arrived;
  cudaMalloc(&values, 4096 * 256 * sizeof(float));
  cudaMalloc(&arrived, sizeof(unsigned));
  cudaMemset(arrived, 0, sizeof(unsigned));
  two_phases<<<4096, 256>>>(values, arrived);  // blamed
  return cudaDeviceSynchronize() != cudaSuccess;
}
