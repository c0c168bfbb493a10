// Fifty steps are queued without a wait, and step 37 is given a page that is far past the cache.
// GCC merges write_keys and write_values, whose code is the same.
// usage: pages streams|graph|pool
#include <cstring>

__global__ void append(float* cache, const int* page_of) { cache[page_of[blockIdx.x] * 1024L + threadIdx.x] += 1; }

void write_keys(float* keys, const int* pages, cudaStream_t stream) { append<<<16, 64, 0, stream>>>(keys, pages); }
void write_values(float* values, const int* pages, cudaStream_t stream) {
  append<<<16, 64, 0, stream>>>(values, pages);  // the launch
}

int main(int, char** words) {
  float *keys, *values;
  int *key_pages, *value_pages;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&keys, 512 * 4096);
  cudaMalloc(&values, 512 * 4096);  // values
  cudaMalloc(&key_pages, 64), cudaMalloc(&value_pages, 64);
  cudaMemset(key_pages, 0, 64);
  const bool is_pool = strcmp(words[1], "pool") == 0;
  if (is_pool) {
    cudaMallocAsync(&values, 64 << 20, stream);  // from the pool
    cudaFreeAsync(values, stream);               // to the pool
    cudaDeviceSynchronize();
  }
  const auto step = [&] {
    write_keys(keys, key_pages, stream);
    write_values(values, value_pages, stream);  // the step
  };
  cudaGraphExec_t replayed = nullptr;
  if (strcmp(words[1], "graph") == 0) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    step();
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&replayed, graph);
  }
  for (int number = 1; number <= 50; ++number) {
    int pages[16] = {};
    if (number == 37 && !is_pool) pages[11] = 700000;
    cudaMemcpyAsync(value_pages, pages, sizeof pages, cudaMemcpyDefault, stream);
    replayed != nullptr ? (void)cudaGraphLaunch(replayed, stream) : step();
  }
  return cudaDeviceSynchronize();
}
