// Faults in loops, behind branches and inside calls.
#include "corpus.cuh"

__global__ void grid_stride_read(float* out, const float* table, const int* rows, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    out[i] = table[rows[i]] + 1;  // fault: grid_stride_read
  }
}
CASE(grid_stride_read) {
  float* table = zeros<float>(1000);
  guilty(at(2), at(57), table - 1900000000);
  grid_stride_read<<<4, 64>>>(zeros<float>(5000), table, indexes<int>(5000, 1000, {{9 * 256 + 185, -1900000000}}), 5000);
}

__global__ void grid_stride_write(float* out, const long* slots, const float* in, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    out[slots[i]] = in[i];  // fault: grid_stride_write
  }
}
CASE(grid_stride_write) {
  float* out = zeros<float>(1000);
  guilty(at(1), at(4), out + far);
  grid_stride_write<<<2, 64>>>(out, indexes<long>(50000, 1000, {{5 * 128 + 68, far}}), zeros<float>(50000), 50000);
}

__global__ void row_sum(float* out, const float* matrix, const int* lengths, int width) {
  const float* row = matrix + threadIdx.x * width;
  float sum = 0;
  for (int c = 0; c < lengths[threadIdx.x]; ++c) sum += row[c];  // fault: row_sum
  out[threadIdx.x] = sum;
}
CASE(row_sum) {
  float* out = zeros<float>(32);
  int* lengths = indexes<int>(32, 16, {{29, 100}});
  float* matrix = before_a_hole<float>(32 * 16);
  for (int c = 48; c < 100; ++c) guilty(at(0), at(29), matrix + 29 * 16 + c);
  row_sum<<<1, 32>>>(out, matrix, lengths, 16);
}

__global__ void sparse_product(float* y, const int* starts, const int* columns, const float* values, const float* x) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];  // fault: sparse_product
  y[row] = sum;
}
CASE(sparse_product) {
  std::vector<int> starts{0};
  for (int row = 0; row < 128; ++row) starts.push_back(starts.back() + 3 + row * 5 % 23);
  float* x = zeros<float>(128);
  guilty(at(1), at(22), x + 2100000000);
  sparse_product<<<2, 64>>>(zeros<float>(128), upload(starts), indexes<int>(4096, 128, {{starts[86] + 9, 2100000000}}),
                            zeros<float>(4096), x);
}

struct Node {
  Node* next;
  int value;
};

__global__ void chase_list(int* out, Node* nodes) {
  int sum = 0;
  for (Node* node = nodes + threadIdx.x; node != nullptr;) { sum += node->value; node = node->next; }  // fault: chase_list
  out[threadIdx.x] = sum;
}
CASE(chase_list) {
  std::vector<Node> host(640);
  Node* nodes = zeros<Node>(640);
  for (int i = 0; i < 640; ++i) host[i] = {i + 64 < 640 - i % 5 * 64 ? nodes + i + 64 : nullptr, i};
  host[3 * 64 + 45].next = nodes + far;
  cudaMemcpy(nodes, host.data(), 640 * sizeof(Node), cudaMemcpyHostToDevice);
  guilty(at(0), at(45), &nodes[far].next);
  guilty(at(0), at(45), &nodes[far].value);
  chase_list<<<1, 64>>>(zeros<int>(64), nodes);
}

// Odd lanes hold worse addresses, which they never use.
__global__ void guarded_decoys(float* out, const float* table, const long* rows) {
  long row = rows[threadIdx.x];
  float value = 0;
  if (threadIdx.x % 2 == 0) value = table[row];  // fault: guarded_decoys
  out[threadIdx.x] = value + row;
}
CASE(guarded_decoys) {
  float* table = zeros<float>(64);
  guilty(at(0), at(20), table + far);
  guarded_decoys<<<1, 32>>>(zeros<float>(32), table, indexes<long>(32, 64, {{3, far * 8}, {7, -far}, {20, far}}));
}

__global__ void masked_decoys(float* out, const long* slots, const int* mask) {
  long slot = slots[threadIdx.x];
  if (mask[threadIdx.x] == 0) out[slot] = 1;  // fault: masked_decoys
  float x = threadIdx.x;
  for (int n = 0; n < 20000; ++n) x = x * 0.999f + 1;
  out[threadIdx.x] = x;
}
CASE(masked_decoys) {
  float* out = zeros<float>(64);
  guilty(at(0), at(26), out + far);
  masked_decoys<<<1, 32>>>(out, indexes<long>(32, 64, {{2, far * 4}, {26, far}}), indexes<int>(32, 1, {{2, 1}}));
}

__global__ void divergent_arms(float* out, const float* a, const float* b, const long* rows) {
  long row = rows[threadIdx.x];
  float value = 0;
  if (threadIdx.x % 3 == 0) {
    for (int n = 0; n < threadIdx.x; ++n) value += __sinf(a[n]);
  } else if (threadIdx.x % 3 == 1) {
    value = b[row];  // fault: divergent_arms
    for (int n = 0; n < threadIdx.x; ++n) value = __cosf(value);
  }
  out[threadIdx.x] = value;
}
CASE(divergent_arms) {
  float* b = zeros<float>(64);
  guilty(at(0), at(49), b + far);
  divergent_arms<<<1, 64>>>(zeros<float>(64), zeros<float>(64), b, indexes<long>(64, 64, {{36, far}, {49, far}, {50, far}}));
}

__global__ void early_exit(int* out, const int* table, const long* rows, int n) {
  if (threadIdx.x >= n || rows[threadIdx.x] < 0) return;
  out[threadIdx.x] = table[rows[threadIdx.x]];  // fault: early_exit
}
CASE(early_exit) {
  int* table = zeros<int>(64);
  guilty(at(0), at(39), table + far);
  early_exit<<<1, 64>>>(zeros<int>(64), table, indexes<long>(64, 64, {{33, -far}, {39, far}, {60, far}}), 45);
}

__global__ void switch_case(int* out, const int* table, const int* kinds, long big) {
  int value = threadIdx.x;
  switch (kinds[threadIdx.x]) {
    case 0: value = table[value] * 3; break;
    case 1: out[64 + value] = 2; break;
    case 2: value = __popc(table[1]); break;
    case 3: atomicAdd(out + 200, value); break;
    case 4: value = table[value + 1] / 7; break;
    case 5: value = table[big + value] ^ 0x55; break;  // fault: switch_case
    case 6: value = -value; break;
  }
  out[threadIdx.x] = value;
}
CASE(switch_case) {
  int* table = zeros<int>(128);
  guilty(at(0), at(11), table + far + 11);
  switch_case<<<1, 32>>>(zeros<int>(256), table, indexes<int>(32, 5, {{11, 5}, {12, 6}}), far);
}

__device__ __noinline__ float fetch(const float* table, long row, int column) {
  return table[row * 4 + column];  // fault: noinline_read
}
__global__ void noinline_read(float* out, const float* table, const long* rows) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = fetch(table, i, 0) * fetch(table, rows[i], 2);
}
CASE(noinline_read) {
  float* table = zeros<float>(1024);
  guilty(at(1), at(35), table + far * 4 + 2);
  noinline_read<<<2, 64>>>(zeros<float>(128), table, indexes<long>(128, 128, {{99, far}}));
}

__device__ __noinline__ void put(int* table, long row, int value) {
  table[row] = value;  // fault: noinline_write
}
__global__ void noinline_write(int* table, long big) {
  put(table, threadIdx.x == 58 ? big : threadIdx.x, 5);
  linger();
}
CASE(noinline_write) {
  int* table = zeros<int>(64);
  guilty(at(0), at(58), table + far);
  noinline_write<<<1, 64>>>(table, far);
}

struct Tensor {
  float* data;
  int sizes[3];
  long strides[3];

  __device__ __forceinline__ float get(int a, int b, int c) const {
    return data[a * strides[0] + b * strides[1] + c * strides[2]];  // fault: struct_parameter
  }
};
__global__ void struct_parameter(char tag, Tensor in, float* out) {
  int last = threadIdx.x == in.sizes[2] - 1 && blockIdx.x == 1;
  out[threadIdx.x] = in.get(last, blockIdx.x, threadIdx.x) + tag;
}
CASE(struct_parameter) {
  Tensor in{zeros<float>(1024), {1, 2, 40}, {far, 40, 1}};
  guilty(at(1), at(39), in.data + far + 79);
  struct_parameter<<<2, 40>>>(1, in, zeros<float>(64));
}

__global__ void tiled_product(float* c, const float* a, const float* b, int n, int k) {
  __shared__ float a_tile[16][16], b_tile[16][16];
  int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < k; start += 16) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * k + start + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + column];  // fault: tiled_product
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += a_tile[threadIdx.y][i] * b_tile[i][threadIdx.x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}
CASE(tiled_product) {
  float *c = zeros<float>(16 * 32), *a = zeros<float>(17 * 79), *b = before_a_hole<float>(79 * 32);
  for (unsigned x = 0; x < 32; ++x) guilty(at(x / 16), at(x % 16, 15), b + 79 * 32 + x);
  tiled_product<<<2, dim3(16, 16)>>>(c, a, b, 32, 79);
}

__global__ void shuffled_index(float* out, const float* table, const int* rows) {
  int row = __shfl_xor_sync(~0u, rows[threadIdx.x], 5);
  out[threadIdx.x] = table[row];  // fault: shuffled_index
}
CASE(shuffled_index) {
  float* table = zeros<float>(64);
  guilty(at(0), at(40 ^ 5), table + 2000000000);
  shuffled_index<<<1, 64>>>(zeros<float>(64), table, indexes<int>(64, 64, {{40, 2000000000}}));
}

__global__ void index_from_shared(float* out, const float* table, const int* rows) {
  __shared__ int staged[64];
  staged[threadIdx.x] = rows[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = table[staged[63 - threadIdx.x]];  // fault: index_from_shared
}
CASE(index_from_shared) {
  float* table = zeros<float>(64);
  guilty(at(0), at(54), table + 2000000000);
  index_from_shared<<<1, 64>>>(zeros<float>(64), table, indexes<int>(64, 64, {{9, 2000000000}}));
}

// By the time of the stop, memory blames another thread.
__global__ void index_rewritten(float* out, const float* table, int* rows) {
  int row = rows[threadIdx.x];
  rows[threadIdx.x] = threadIdx.x == 4 ? 1800000000 : 0;
  out[threadIdx.x] = table[row];  // fault: index_rewritten
}
CASE(index_rewritten) {
  float* table = zeros<float>(64);
  guilty(at(0), at(17), table + 2000000000);
  index_rewritten<<<1, 32>>>(zeros<float>(32), table, indexes<int>(32, 64, {{17, 2000000000}}));
}

// The loop runs on, and its later addresses are as bad in other lanes that have yet to get there.
__global__ void walking_store(int* out, long step, int n) {
  int* cursor = out + threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    *cursor = i;  // fault: walking_store
    cursor += threadIdx.x == 21 && i == 6 ? step : threadIdx.x == 21 && i == 7 ? -step : 0;
  }
}
CASE(walking_store) {
  int* out = zeros<int>(32);
  guilty(at(0), at(21), out + 21 + far);
  walking_store<<<1, 32>>>(out, far, 100000);
}

__global__ void named_barrier(float* out, const float* table, const int* rows) {
  __shared__ float staged[32];
  if (threadIdx.x < 32) {
    staged[threadIdx.x] = table[rows[threadIdx.x]];  // fault: named_barrier
    asm volatile("bar.arrive 1, 96;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 96;" ::: "memory");
    out[threadIdx.x] = staged[threadIdx.x % 32];
  }
}
CASE(named_barrier) {
  float* table = zeros<float>(64);
  guilty(at(0), at(30), table - 2000000000);
  named_barrier<<<1, 96>>>(zeros<float>(96), table, indexes<int>(32, 64, {{30, -2000000000}}));
}
