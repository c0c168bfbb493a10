// An infinity in A meets a 0 in B, on the tensor cores.
#include <mma.h>

#include "arrays.cuh"
using namespace nvcuda::wmma;
__global__ void product(const __half* a, const __half* b, float* c) {
  fragment<matrix_a, 16, 16, 16, __half, row_major> left;
  fragment<matrix_b, 16, 16, 16, __half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < 64; k += 16) {
    load_matrix_sync(left, a + k, 64);
    load_matrix_sync(right, b + k * 16, 16);
    mma_sync(sum, left, right, sum);  // ORIGIN inf * 0, HOST
  }
  store_matrix_sync(c, sum, 16, mem_row_major);  // STORE block 0 thread 14
}
int main() {
  product<<<1, 32>>>(numbers<__half>(1024, 3 * 64 + 20, INFINITY), numbers<__half>(1024, 20 * 16 + 5, 0), numbers<float>(256));  // LAUNCH
  return finish();
}
