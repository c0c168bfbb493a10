// True cause: the workspace grows, and so moves, after the graph that uses it was captured.
// Right answer: the node captured at the blamed line reads the old workspace, which reserve() freed.
// After https://github.com/beehive-lab/TornadoVM/issues/1006
#include <cstdio>

__global__ void clear(float* sum) { *sum = 0; }
__global__ void total(const float* values, float* sum) { atomicAdd(sum, values[blockIdx.x * 256 + threadIdx.x]); }

struct Workspace {
  float* data = nullptr;

  void reserve(size_t bytes) {
    float* larger;
    cudaMalloc(&larger, bytes);
    cudaFree(data);
    data = larger;
  }
};

int main() {
  Workspace workspace;
  workspace.reserve(8 << 20);
  float* sum;
  cudaMalloc(&sum, 4);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  clear<<<1, 1, 0, stream>>>(sum);
  total<<<64, 256, 0, stream>>>(workspace.data, sum);  // blamed
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t step;
  cudaGraphInstantiate(&step, graph);
  for (int frame = 0; frame < 10; ++frame) {
    if (frame == 6) workspace.reserve(32 << 20);
    cudaGraphLaunch(step, stream);
    if (const auto error = cudaStreamSynchronize(stream)) return puts(cudaGetErrorString(error)), 1;
  }
}
