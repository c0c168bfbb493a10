// The mean of an empty selection, summed with CUB.
#include <cub/block/block_reduce.cuh>

#include "arrays.cuh"
__global__ void mean_above(const float* x, const float* limits, float* means) {
  using Reduce = cub::BlockReduce<float, 128>;
  __shared__ Reduce::TempStorage sums, counts;
  const float value = x[threadIdx.x];
  const bool is_chosen = value > limits[blockIdx.x] - 0.25f;
  const float sum = Reduce(sums).Sum(is_chosen ? value : 0);
  const float count = Reduce(counts).Sum(is_chosen ? 1.0f : 0);
  if (threadIdx.x != 0) return;
  const float mean = sum / count;  // ORIGIN 0 / 0
  means[blockIdx.x] = mean;        // STORE block 9 thread 0
}
int main() {
  mean_above<<<16, 128>>>(numbers<float>(128), numbers<float>(16, 9, 7), numbers<float>(16));  // LAUNCH
  return finish();
}
