// True cause: a struct is copied to the GPU with its pointer still into the host's heap.
// Right answer: the kernel launched at the blamed line reads through a host pointer, loaded from parameter 1.
#include <cstdio>
#include <vector>

struct Matrix {
  int rows, columns;
  float* values;
};

__global__ void trace(const Matrix* matrix, float* sum) {
  atomicAdd(sum, matrix->values[threadIdx.x * matrix->columns + threadIdx.x]);
}

int main() {
  std::vector<float> values(64 * 64, 1.f);
  const Matrix on_host{64, 64, values.data()};
  Matrix* on_gpu;
  float* sum;
  cudaMalloc(&on_gpu, sizeof(Matrix));
  cudaMalloc(&sum, sizeof(float));
  cudaMemcpy(on_gpu, &on_host, sizeof(Matrix), cudaMemcpyHostToDevice);
  trace<<<1, 64>>>(on_gpu, sum);  // blamed
  return cudaDeviceSynchronize() != cudaSuccess;
}
