// An explicit scheme with too long a step grows until it overflows, hundreds of launches in.
#include "arrays.cuh"
__global__ void diffuse(const double* u, double* next, double rate) {
  const int i = threadIdx.x + 1;
  next[i] = u[i] + rate * (u[i - 1] - 2 * u[i] + u[i + 1]);  // STORE, ORIGIN inf, INFINITY
}
int main() {
  double *u = numbers<double>(66), *next = numbers<double>(66);
  for (int step = 0; step < 2000; ++step, std::swap(u, next)) diffuse<<<1, 64>>>(u, next, 3);  // LAUNCH
  return finish();
}
