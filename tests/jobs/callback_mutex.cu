// True cause: flush() waits for the stream while it holds the mutex that the stream's host callback needs.
// Right answer: no kernel runs; the main thread waits at the blamed line for a stream that waits for the callback.
// After https://github.com/ml-explore/mlx/issues/2099
#include <cstdio>
#include <mutex>

std::mutex pool_mutex;
int buffers_in_use = 1;

__global__ void work() {
  for (int step = 0; step < 200; ++step) __nanosleep(1000000);
}

void release_buffer(void*) {
  const std::lock_guard lock(pool_mutex);
  --buffers_in_use;
}

void flush(cudaStream_t stream) {
  const std::lock_guard lock(pool_mutex);
  cudaStreamSynchronize(stream);  // blamed
  printf("%d in use\n", buffers_in_use);
}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  work<<<1, 1, 0, stream>>>();
  cudaLaunchHostFunc(stream, release_buffer, nullptr);
  flush(stream);
}
