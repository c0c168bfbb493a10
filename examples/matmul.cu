// A tiled matrix multiply, with a choice of off-by-one: matmul tile|load|store|sound
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int tile = 16;
constexpr int size = 100;

enum Mistake { none, in_tile, in_load, in_store };

// A slip is 1 where a < has become a <=.
template <Mistake mistake>
__global__ void matmul(const float* a, const float* b, float* c, int n) {
  constexpr int tile_slip = mistake == in_tile, load_slip = mistake == in_load, store_slip = mistake == in_store;
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    b_tile[y][x] = column < n && start + y < n + load_slip ? b[(start + y) * n + column] : 0;  // Reads a row too many.
    __syncthreads();
    for (int k = 0; k < tile + tile_slip; ++k) sum += a_tile[y][k] * b_tile[k][x];  // Leaves shared memory.
    __syncthreads();
  }
  if (row < n && column < n + store_slip) c[row * n + column] = sum;  // Only the last row's store leaves c.
}

int main(int argc, char** argv) {
  const char* name = argc > 1 ? argv[1] : "sound";
  const auto kernel = !strcmp(name, "tile")    ? matmul<in_tile>
                      : !strcmp(name, "load")  ? matmul<in_load>
                      : !strcmp(name, "store") ? matmul<in_store>
                                               : matmul<none>;
  std::vector<float> host(size * size, 1);
  const size_t bytes = host.size() * sizeof(float);
  float *a, *b, *c;
  for (float** matrix : {&a, &b, &c}) {
    cudaMalloc(matrix, bytes);
    cudaMemcpy(*matrix, host.data(), bytes, cudaMemcpyHostToDevice);
  }
  const int blocks = (size + tile - 1) / tile;
  kernel<<<dim3(blocks, blocks), dim3(tile, tile)>>>(a, b, c, size);
  cudaError_t error = cudaMemcpy(host.data(), c, bytes, cudaMemcpyDeviceToHost);
  if (error != cudaSuccess) return printf("%s\n", cudaGetErrorName(error)), 1;
  int wrong = 0;
  for (float value : host) wrong += value != size;
  printf("%d wrong\n", wrong);
  return wrong != 0;
}
