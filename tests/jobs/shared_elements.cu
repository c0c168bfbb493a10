// True cause: the launch gives the size of its shared memory in elements, not in bytes.
// Right answer: the kernel launched at the blamed line writes past the end of its shared memory, from thread 128 on.
__global__ void reverse(double* values) {
  extern __shared__ double staged[];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

int main() {
  constexpr int count = 1024;
  double* values;
  cudaMalloc(&values, count * sizeof(double));
  reverse<<<1, count, count>>>(values);  // blamed
  return cudaDeviceSynchronize() != cudaSuccess;
}
