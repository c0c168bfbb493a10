// A buffer is "cleared" with bytes of 0xff.
#include "arrays.cuh"
__global__ void accumulate(const double* x, double* total) { total[threadIdx.x] += 2 * x[threadIdx.x]; }  // STORE block 0, HOST
int main() {
  double* total = numbers<double>(64);
  cudaMemset(total, -1, 64 * sizeof(double));
  accumulate<<<1, 64>>>(numbers<double>(64), total);  // LAUNCH
  return finish();
}
