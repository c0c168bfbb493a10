// True cause: a size that overflowed an int makes cudaMalloc fail, unchecked, and the pointer stays null.
// Right answer: the kernel launched at the blamed line writes through parameter 2, which is null.
__global__ void pairwise(const float* points, float* distances, int count) {
  distances[blockIdx.x * count + threadIdx.x] = points[blockIdx.x] - points[threadIdx.x];
}

int main(int argc, char**) {
  const int count = 50000 * argc;
  float *points = nullptr, *distances = nullptr;
  cudaMalloc(&points, count * sizeof(float));
  cudaMalloc(&distances, count * count * sizeof(float));
  pairwise<<<8, 256>>>(points, distances, count);  // blamed
  return cudaDeviceSynchronize() != cudaSuccess;
}
