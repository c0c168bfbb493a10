// Kernels as applications have them, on data that isn't zero.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <mma.h>

#include "corpus.cuh"

template <class T>
T* filled(T* memory, std::size_t count) {
  cudaMemset(memory, 0x3c, count * sizeof(T));
  return memory;
}
template <class T>
T* data(std::size_t count) {
  return filled(zeros<T>(count), count);
}

__global__ void paged_attention(float* out, const float* query, const float* cache, const int* pages, int length) {
  float score = 0;
  for (int token = threadIdx.x; token < length; token += blockDim.x) {
    const float* key = cache + (long(pages[blockIdx.x * 16 + token / 16]) * 16 + token % 16) * 8;
    for (int d = 0; d < 8; ++d) score += query[d] * key[d];  // fault: paged_attention
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = score;
}
CASE(paged_attention) {
  float* cache = data<float>(64 * 128);
  for (unsigned i = 0; i < 128; ++i) guilty(at(2), at(16 + i / 8), cache + 0x7fffffffL * 128 + i);
  paged_attention<<<3, 64>>>(zeros<float>(192), data<float>(8), cache, indexes<int>(48, 64, {{41, 0x7fffffff}}), 250);
}

__global__ void layer_norm(float* out, const float* in, const float* gain, int width) {
  const float* row = in + blockIdx.x * width;
  float sum = 0;
  for (int c = threadIdx.x; c < width; c += 32) sum += row[c] * row[c];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  for (int c = threadIdx.x; c < width; c += 32) out[blockIdx.x * width + c] = row[c] * rsqrtf(sum) * gain[c];  // fault: layer_norm
}
CASE(layer_norm) {
  float *out = zeros<float>(300), *in = data<float>(300), *gain = filled(before_a_hole<float>(293), 293);
  for (unsigned c = 293; c < 300; ++c) guilty(at(0), at(c % 32), gain + c);
  layer_norm<<<1, 32>>>(out, in, gain, 300);
}

__global__ void cross_entropy(float* loss, const float* logits, const long* labels, int classes) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float total = 0;
  for (int c = 0; c < classes; ++c) total += __expf(logits[i * classes + c]);
  loss[i] = __logf(total) - logits[i * classes + labels[i]];  // fault: cross_entropy
}
CASE(cross_entropy) {
  float* logits = data<float>(page);
  guilty(at(0), at(3), logits + 30 - 100000000000);
  cross_entropy<<<2, 64>>>(zeros<float>(128), logits, indexes<long>(128, 10, {{3, -100000000000}}), 10);
}

__global__ void stencil_3d(float* out, const float* in, int nx, int ny) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = threadIdx.z;
  if (x == 0 || x >= nx - 1 || y == 0 || y >= ny - 1 || z == 0) return;
  int i = (z * ny + y) * nx + x;
  float plane = in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - nx * ny];
  out[i] = plane + in[i + nx * ny];  // fault: stencil_3d
}
CASE(stencil_3d) {
  float *out = zeros<float>(256), *in = filled(before_a_hole<float>(256), 256);
  for (unsigned i = 0; i < 36; ++i) guilty(at(0), at(1 + i % 6, 1 + i / 6, 3), in + 256 + (1 + i / 6) * 8 + 1 + i % 6);
  stencil_3d<<<1, dim3(8, 8, 4)>>>(out, in, 8, 8);
}

__global__ void frontier_search(int* depths, const int* starts, const int* edges, int level) {
  int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node % 3 == 1) return;
  for (int e = starts[node]; e < starts[node + 1]; ++e) {
    int other = edges[e];
    if (depths[other] > level) depths[other] = level;  // fault: frontier_search
  }
}
CASE(frontier_search) {
  std::vector<int> starts{0};
  for (int node = 0; node < 128; ++node) starts.push_back(starts.back() + 1 + node % 7);
  int* depths = data<int>(128);
  guilty(at(1), at(25), depths + 1234567890);
  frontier_search<<<2, 64>>>(depths, upload(starts), indexes<int>(1024, 128, {{starts[89] + 4, 1234567890}}), 2);
}

__global__ void binary_search(int* out, const int* sorted, const long* sizes) {
  long low = 0, high = sizes[threadIdx.x];
  while (low < high) {
    long middle = (low + high) / 2;
    if (sorted[middle] < int(threadIdx.x)) low = middle + 1; else high = middle;  // fault: binary_search
  }
  out[threadIdx.x] = low;
}
CASE(binary_search) {
  int* sorted = data<int>(1000);
  guilty(at(0), at(46), sorted + 6172839455);
  binary_search<<<1, 64>>>(zeros<int>(64), sorted, indexes<long>(64, 1000, {{46, 12345678910}}));
}

__global__ void hash_lookup(int* out, const int* table, const unsigned long* keys, unsigned long size) {
  unsigned long key = keys[threadIdx.x];
  unsigned long slot = key < 1000 ? key * 0x9e3779b97f4a7c15 % size : key / 3;
  out[threadIdx.x] = table[slot];  // fault: hash_lookup
}
CASE(hash_lookup) {
  int* table = data<int>(1021);
  guilty(at(0), at(9), table + 77777777777 / 3);
  hash_lookup<<<1, 32>>>(zeros<int>(32), table, indexes<unsigned long>(32, 1000, {{9, 77777777777}}), 1021);
}

__global__ void warp_per_row(float* out, const __nv_bfloat16* weights, const int* rows) {
  int mine = rows[threadIdx.x];
  float sum = 0;
  for (int r = 0; r < 32; ++r) {
    long row = __shfl_sync(~0u, mine, r);
    __nv_bfloat16 weight = weights[row * 32 + threadIdx.x % 32];  // fault: warp_per_row
    sum += __bfloat162float(weight);
  }
  out[threadIdx.x] = sum;
}
CASE(warp_per_row) {
  auto* weights = data<__nv_bfloat16>(3200);
  for (unsigned t = 0; t < 32; ++t) guilty(at(0), at(32 + t), weights + 987654321L * 32 + t);
  warp_per_row<<<1, 64>>>(zeros<float>(64), weights, indexes<int>(64, 100, {{51, 987654321}}));
}

// The other lanes are spread over a gigabyte, and innocent.
__global__ void large_table(float* out, const float* table, const unsigned* rows) {
  out[threadIdx.x] = table[rows[threadIdx.x] * 64L];  // fault: large_table
}
CASE(large_table) {
  std::vector<unsigned> rows(32);
  for (unsigned t = 0; t < 32; ++t) rows[t] = t * 2654435761u % (1 << 22);
  rows[22] = 400000000;
  float *out = zeros<float>(32), *table = zeros<float>(1 << 28);
  guilty(at(0), at(22), table + 400000000L * 64);
  large_table<<<1, 32>>>(out, table, upload(rows));
}

// One innocent lane is far from the rest, and the guilty one is close to them.
__global__ void sentinel_index(float* out, const float* table, const int* rows) {
  out[threadIdx.x] = table[rows[threadIdx.x]];  // fault: sentinel_index
}
CASE(sentinel_index) {
  float* out = zeros<float>(32);
  int* rows = indexes<int>(32, 500, {{5, 250000000}, {27, -1}});
  float* table = zeros<float>(1 << 28);
  guilty(at(0), at(27), table - 1);
  sentinel_index<<<1, 32>>>(out, table, rows);
}

__global__ void column_walk(float* out, const float* matrix, long pitch) {
  out[threadIdx.x] = matrix[threadIdx.x * pitch];  // fault: column_walk
}
CASE(column_walk) {
  float *out = zeros<float>(32), *matrix = data<float>(20 * page / 4), *gap = zeros<float>(16 * page / 4);
  cudaFree(gap);
  for (unsigned t = 20; t < 32; ++t) guilty(at(0), at(t), matrix + t * page / 4);
  column_walk<<<1, 32>>>(out, matrix, page / 4);
}

// Pinned and managed memory lie far from the rest, and are innocent.
__global__ void batch_of_pointers(float* out, float* const* items) {
  out[threadIdx.x] = items[threadIdx.x][1] + 1;  // fault: batch_of_pointers
}
CASE(batch_of_pointers) {
  std::vector<float*> items(32, data<float>(64));
  cudaMallocHost(&items[2], 4096);
  cudaMallocManaged(&items[6], 4096);
  items[2][1] = items[6][1] = 3;
  items[19] = reinterpret_cast<float*>(0x4141414140);
  guilty(at(0), at(19), items[19] + 1);
  batch_of_pointers<<<1, 32>>>(zeros<float>(32), upload(items));
}

template <class Body>
__global__ void for_each(int n, Body body) {
  for (int i = blockIdx.x * 4 * blockDim.x + threadIdx.x, k = 0; k < 4 && i < n; ++k, i += blockDim.x) body(i);
}
struct Permute {
  double* out;
  const double* in;
  int sizes[3];
  long strides[3];

  __device__ void operator()(int i) const {
    long offset = 0;
    for (int d = 0, rest = i; d < 3; rest /= sizes[d++]) offset += rest % sizes[d] * strides[d];
    out[i] = in[offset];  // fault: strided_functor
  }
};
CASE(strided_functor) {
  Permute body{zeros<double>(1024), data<double>(1024), {19, 37, 2}, {37, 1, 5000000001}};
  guilty(at(1), at(63), body.in + 5000000001);
  for_each<<<2, 128>>>(19 * 37 + 1, body);
}

__global__ void __launch_bounds__(1024, 2) spilled(float* out, const float* in, const int* rows) {
  int row = rows[threadIdx.x];
  float kept[40];
#pragma unroll
  for (int i = 0; i < 40; ++i) kept[i] = __ldcv(in + i * 64 + threadIdx.x);
  float sum = __ldcv(out + threadIdx.x);
  __syncthreads();
  sum += in[row];  // fault: spilled
#pragma unroll
  for (int i = 0; i < 40; ++i) sum = sum * kept[i] + kept[39 - i];
  out[threadIdx.x] = sum;
}
CASE(spilled) {
  float* in = data<float>(4096);
  guilty(at(0), at(33), in - 1999999999);
  spilled<<<1, 64>>>(zeros<float>(64), in, indexes<int>(64, 4096, {{33, -1999999999}}));
}

// The next value is asked for a turn before it is used.
__global__ void prefetching(float* out, const float* in, const int* rows, int n) {
  float next = 0, sum = 0;
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    int row = rows[i * 32 + threadIdx.x];
    sum = sum * 0.5f + next;
    next = in[row];  // fault: prefetching
  }
  out[threadIdx.x] = sum + next;
}
CASE(prefetching) {
  float* in = data<float>(512);
  guilty(at(0), at(14), in + 1500000007);
  prefetching<<<1, 32>>>(zeros<float>(32), in, indexes<int>(3200, 512, {{7 * 32 + 14, 1500000007}}), 100);
}

__global__ void fill_rows(int* out, long pitch, int rows) {
  for (int r = 0; r < rows; ++r) out[r * pitch + threadIdx.x] = r;  // fault: fill_rows
  linger();
}
CASE(fill_rows) {
  int* out = before_a_hole<int>(100 * 40 + 25);
  for (unsigned t = 25; t < 32; ++t) guilty(at(0), at(t), out + 4000 + t);
  for (unsigned t = 0; t < 32; ++t) guilty(at(0), at(t), out + 4040 + t);
  fill_rows<<<1, 32>>>(out, 40, 102);
}

__global__ void scatter_add(float* out, const float* in, const long* slots, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && in[i] > 0) atomicAdd(out + slots[i], in[i]);  // fault: scatter_add
  linger();
}
CASE(scatter_add) {
  float* out = zeros<float>(256);
  guilty(at(2), at(7), out + 33333333333);
  scatter_add<<<3, 96>>>(out, data<float>(288), indexes<long>(288, 256, {{199, 33333333333}, {205, far}}), 203);
}

__global__ void block_leader(float* sums, const float* in, const int* owners) {
  auto tile = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
  float sum = in[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += tile.shfl_down(sum, step);
  if (tile.thread_rank() == 0) sums[owners[blockIdx.x * 2 + tile.meta_group_rank()]] += sum;  // fault: block_leader
}
CASE(block_leader) {
  float* sums = data<float>(16);
  guilty(at(3), at(32), sums - 1600000000);
  block_leader<<<4, 64>>>(sums, data<float>(64), indexes<int>(8, 16, {{7, -1600000000}}));
}

__global__ void transpose_tile(float* out, const float* in, int pitch) {
  extern __shared__ float tile[];
  for (int y = threadIdx.y; y < 32; y += 4) tile[y * pitch + threadIdx.x] = in[y * 32 + threadIdx.x];  // fault: transpose_tile
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 4) out[y * 32 + threadIdx.x] = tile[threadIdx.x * pitch + y];
}
CASE(transpose_tile) {
  for (unsigned x = 1; x < 32; ++x) guilty_thread(at(0), at(x, 3));
  transpose_tile<<<1, dim3(32, 4), 32 * 32 * sizeof(float)>>>(zeros<float>(1024), data<float>(1024), 33);
}

struct Shape {
  __device__ virtual float area(const float* sides, long which) const = 0;
};
struct Square : Shape {
  __device__ float area(const float* sides, long which) const override { return sides[0] * which; }
};
struct Circle : Shape {
  __device__ float area(const float* sides, long which) const override {
    return sides[which] * 3.14f;  // fault: virtual_call
  }
};
__global__ void virtual_call(float* out, const float* sides, const long* which) {
  Square square;
  Circle circle;
  const Shape* volatile shape = threadIdx.x % 2 ? static_cast<Shape*>(&square) : &circle;
  out[threadIdx.x] = shape->area(sides, which[threadIdx.x]);
}
CASE(virtual_call) {
  float* sides = data<float>(64);
  guilty(at(0), at(24), sides + 22222222222);
  virtual_call<<<1, 32>>>(zeros<float>(32), sides, indexes<long>(32, 64, {{5, far}, {24, 22222222222}}));
}

__device__ __noinline__ int depth_of(const int* parents, int node) {
  int parent = parents[node];  // fault: recursive_read
  return parent == 0 ? 1 : depth_of(parents, parent) * 3 + parent;
}
__global__ void recursive_read(int* out, const int* parents) { out[threadIdx.x] = depth_of(parents, threadIdx.x + 64); }
CASE(recursive_read) {
  std::vector<int> host(128);
  for (int node = 32; node < 128; ++node) host[node] = node - 32;
  host[13] = 1888888888;
  int* parents = upload(host);
  guilty(at(0), at(13), parents + 1888888888);
  recursive_read<<<1, 32>>>(zeros<int>(32), parents);
}

__global__ void after_printf(int* out, const unsigned char* bytes, const unsigned* offsets) {
  unsigned offset = offsets[threadIdx.x];
  if (threadIdx.x == 1) printf("offset %u\n", offset);
  out[threadIdx.x] = bytes[offset * 16L];  // fault: after_printf
}
CASE(after_printf) {
  auto* bytes = data<unsigned char>(4096);
  guilty(at(0), at(30), bytes + 0xfffffff0u * 16L);
  after_printf<<<1, 32>>>(zeros<int>(32), bytes, indexes<unsigned>(32, 256, {{30, 0xfffffff0u}}));
}

__global__ void tensor_core(float* c, const __half* a, const __half* b, const int* rows) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) __half staged[256];
  fragment<matrix_a, 16, 16, 16, __half, row_major> left;
  fragment<matrix_b, 16, 16, 16, __half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < 4; ++k) {
    const __half* row = a + rows[k * 16 + threadIdx.x / 2] * 16L;
    reinterpret_cast<int4*>(staged)[threadIdx.x] = reinterpret_cast<const int4*>(row)[threadIdx.x % 2];  // fault: tensor_core
    __syncwarp();
    load_matrix_sync(left, staged, 16);
    load_matrix_sync(right, b + k * 256, 16);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(c, sum, 16, mem_row_major);
}
CASE(tensor_core) {
  __half* a = data<__half>(1024);
  for (unsigned t = 0; t < 2; ++t) guilty(at(0), at(10 + t), a + 1111111111L * 16 + t * 8);
  tensor_core<<<1, 32>>>(zeros<float>(256), a, data<__half>(1024), indexes<int>(64, 64, {{37, 1111111111}}));
}

__global__ void managed_store(float* out, const int* slots) {
  out[slots[threadIdx.x]] = 1;  // fault: managed_store
  linger();
}
CASE(managed_store) {
  float* out = nullptr;
  cudaMallocManaged(&out, 4096);
  guilty(at(0), at(21), out - 1777777777);
  managed_store<<<1, 32>>>(out, indexes<int>(32, 1024, {{21, -1777777777}}));
}

__global__ void pinned_store(float* out, const long* slots) {
  out[slots[threadIdx.x]] = 1;  // fault: pinned_store
  linger();
}
CASE(pinned_store) {
  float* out = nullptr;
  cudaMallocHost(&out, 4096);
  guilty(at(0), at(16), out + 55555555555);
  pinned_store<<<1, 32>>>(out, indexes<long>(32, 1024, {{16, 55555555555}}));
}
