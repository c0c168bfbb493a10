// Two doubles that are both 0.
#include "arrays.cuh"
__global__ void ratio(const double* a, const double* b, double* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double quotient = a[i] / b[i];  // ORIGIN 0 / 0
  out[i] = quotient + 1;          // STORE block 1 thread 6
}
int main() {
  ratio<<<4, 64>>>(numbers<double>(256, 70, 0), numbers<double>(256, 70, 0), numbers<double>(256));  // LAUNCH
  return finish();
}
