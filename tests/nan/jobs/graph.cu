// A value counts down in each replay of a graph, until it is divided by itself at 0.
#include "arrays.cuh"
__global__ void count_down(float* x) { x[threadIdx.x] -= threadIdx.x == 16 ? 0.5f : 0; }
__global__ void normalise(const float* x, float* y) {
  float unit = x[threadIdx.x] / fabsf(x[threadIdx.x]);  // ORIGIN 0 / 0
  y[threadIdx.x] = unit;                                // STORE block 0 thread 16
}
int main() {
  float *x = numbers<float>(64), *y = numbers<float>(64);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  count_down<<<1, 64, 0, stream>>>(x);
  normalise<<<1, 64, 0, stream>>>(x, y);  // LAUNCH
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph, 0);
  for (int replay = 0; replay < 5; ++replay) cudaGraphLaunch(instance, stream);
  return finish();
}
