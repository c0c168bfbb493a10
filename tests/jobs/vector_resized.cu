// True cause: a raw pointer into a device_vector is kept over a resize, which moves the elements.
// Right answer: the kernel launched at the blamed line uses memory that the resize freed.
#include <thrust/device_vector.h>

__global__ void scale(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

int main() {
  thrust::device_vector<float> particles(1 << 24, 1.f);
  float* const raw = thrust::raw_pointer_cast(particles.data());
  scale<<<1 << 16, 256>>>(raw);
  particles.resize(1 << 26);
  scale<<<1 << 16, 256>>>(raw);  // blamed
  return cudaDeviceSynchronize() != cudaSuccess;
}
