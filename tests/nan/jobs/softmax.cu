// A softmax that doesn't subtract the greatest score.
#include "arrays.cuh"
__global__ void softmax(const float* scores, float* out) {
  __shared__ float partial[128];
  int i = blockIdx.x * 128 + threadIdx.x;
  float e = expf(scores[i]);  // INFINITY
  partial[threadIdx.x] = e;
  for (int step = 64; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  __syncthreads();
  float share = e / partial[0];  // ORIGIN inf / inf
  out[i] = share;                // STORE block 5 thread 60
}
int main() {
  softmax<<<8, 128>>>(numbers<float>(1024, 700, 95), numbers<float>(1024));  // LAUNCH
  return finish();
}
