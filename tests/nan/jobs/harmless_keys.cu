// SILENT: floats become sortable keys, hashes and packed bytes, some with a NaN's bits.
#include <climits>

#include "arrays.cuh"
__global__ void keys(const float* x, unsigned* out, int* least, long long* wide) {
  const unsigned bits = __float_as_uint(x[threadIdx.x] * -1e-39f);
  out[threadIdx.x] = bits >> 31 ? ~bits : bits | 0x80000000;
  out[64 + threadIdx.x] = __float_as_uint(x[threadIdx.x] + 3) * 2654435761u | 0x7fc00000;
  const char4 packed = make_char4(x[threadIdx.x] * -1, 127, x[threadIdx.x] * -1, 127);
  out[128 + threadIdx.x] = *reinterpret_cast<const unsigned*>(&packed);
  atomicMin(least, x[threadIdx.x] > 2 ? int(threadIdx.x) : INT_MAX);
  wide[threadIdx.x] = __double2ll_rn(double(x[threadIdx.x]) * -5);
}
int main() {
  keys<<<1, 64>>>(numbers<float>(64), numbers<unsigned>(192), numbers<int>(1), numbers<long long>(64));
  return finish();
}
