// Kernels of other shapes than those in causes.cu, written after the diagnosis. About half have no cause to name.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cassert>

#include "account.cuh"

constexpr std::size_t nine_gib = 9UL << 30;

__global__ void attention_row(const __half* keys, int batch_stride, int head_stride, int first_batch, float* out) {
  const int batch = first_batch + blockIdx.y, head = blockIdx.x;
  const __half* row = keys + batch * batch_stride + head * head_stride;
  out[threadIdx.x] = __half2float(row[threadIdx.x]);
}
CASE(v_batch_stride_wraps) {
  float* out = zeros<float>(64);
  cause("wrapped_offset");
  attention_row<<<dim3(4, 2), 64>>>(reinterpret_cast<__half*>(zeros<char>(nine_gib)), 33554432, 8192, 69, out);
}
CASE(v_batch_past_the_end) { attention_row<<<dim3(4, 2), 64>>>(zeros<__half>(1 << 16), 33554432, 8192, 40, zeros<float>(64)); }
CASE(v_negative_batch) { attention_row<<<dim3(4, 1), 64>>>(zeros<__half>(1 << 16), 33554432, 8192, -60, zeros<float>(64)); }

__global__ void store_page(float4* cache, const int* table, int page_floats) {
  const int page = table[blockIdx.x];
  cache[page * page_floats + threadIdx.x * 0] = make_float4(1, 2, 3, threadIdx.x);
  linger();
}
CASE(v_page_minus_one) { store_page<<<3, 32>>>(zeros<float4>(1 << 12), upload<int>({0, -1, 0}), 1 << 26); }
CASE(v_page_sentinel) { store_page<<<3, 32>>>(zeros<float4>(1 << 12), upload<int>({0, -999999, 0}), 2048); }

__global__ void sum_columns(const short* matrix, int rows, int pitch, int first, int* out) {
  int sum = 0;
#pragma unroll 1
  for (int row = first; row < rows; ++row) sum += matrix[row * pitch + static_cast<int>(threadIdx.x)];
  out[threadIdx.x] = sum;
}
CASE(v_loop_wraps) {
  int* out = zeros<int>(32);
  cause("wrapped_offset");
  sum_columns<<<1, 32>>>(reinterpret_cast<short*>(zeros<char>(nine_gib)), 43000, 50000, 42940, out);
}

__global__ void embed(const __nv_bfloat16* table, const long* tokens, __nv_bfloat16* out, int width) {
  const long token = tokens[blockIdx.x];
  for (int at = threadIdx.x; at < width; at += blockDim.x) out[blockIdx.x * width + at] = table[token * width + at];
}
void embed_with(long odd) {
  long* tokens = indexes<long>(8, 100, {{5, odd}});
  bad_index(odd, tokens + 5);
  embed<<<8, 64>>>(zeros<__nv_bfloat16>(100 * 64), tokens, zeros<__nv_bfloat16>(8 * 64), 64);
}
CASE(v_token_too_large) { embed_with(987654321); }
CASE(v_token_negative) { embed_with(-123456789); }
CASE(v_token_is_a_tenth) { cause("float_as_index"), embed_with(0x3dcccccd); }

__global__ void follow_edges(const int* offsets, const unsigned* targets, const float* rank, float* out) {
  const unsigned target = targets[offsets[threadIdx.x]];
  out[threadIdx.x] = rank[target];
}
void follow_with(unsigned odd) {
  std::vector<int> offsets(32);
  for (int at = 0; at < 32; ++at) offsets[at] = 2 * at;
  unsigned* targets = indexes<unsigned>(64, 50, {{22, odd}});
  bad_index(odd, targets + 22);
  follow_edges<<<1, 32>>>(upload(offsets), targets, zeros<float>(50), zeros<float>(32));
}
CASE(v_edge_all_ones) { follow_with(0xffffffff); }
CASE(v_edge_poison) { follow_with(0xcdcdcdcd); }
CASE(v_edge_near_a_float) { follow_with(1065353300); }
CASE(v_edge_is_a_float) { cause("float_as_index"), follow_with(0x42c80000); }

__global__ void count_in_shared(const int* bins, int* out) {
  __shared__ int counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  out[threadIdx.x] = counts[bins[threadIdx.x]];
}
CASE(v_shared_bin) {
  int* bins = indexes<int>(64, 256, {{9, 70000}});
  bad_index(70000, bins + 9);
  count_in_shared<<<1, 64>>>(bins, zeros<int>(64));
}

struct Node {
  int key;
  Node* next;
};
__global__ void second_key(const Node* nodes, int* out) { out[threadIdx.x] = nodes[threadIdx.x].next->key; }
void second_key_with(Node* odd) {
  Node* nodes = zeros<Node>(32);
  std::vector<Node> host(32, {1, nodes});
  host[19].next = odd;
  cudaMemcpy(nodes, host.data(), 32 * sizeof(Node), cudaMemcpyHostToDevice);
  second_key<<<1, 32>>>(nodes, zeros<int>(32));
}
CASE(v_node_on_the_heap) { cause("host_pointer"), second_key_with(new Node); }
CASE(v_node_is_floats) { cause("float_as_pointer"), second_key_with(reinterpret_cast<Node*>(0x40490fdb3f000000)); }
CASE(v_node_garbage) { second_key_with(reinterpret_cast<Node*>(0x00a3f19c77e2b5d0)); }
CASE(v_node_truncated) { second_key_with(reinterpret_cast<Node*>(0x5be00200)); }

__global__ void add_pairs(double2* sums, const double* in, long count) {
  for (long at = threadIdx.x; at < count; at += blockDim.x) sums[at].x += reinterpret_cast<const double2*>(in)[at].x * reinterpret_cast<const double2*>(in)[at].y;
}
CASE(v_odd_double_view) { cause("misaligned_parameter"), add_pairs<<<1, 32>>>(zeros<double2>(256), zeros<double>(600) + 1, 256); }
CASE(v_stack_array_in_a_loop) {
  double on_stack[512] = {};
  cause("host_pointer"), add_pairs<<<1, 32>>>(zeros<double2>(256), on_stack, 256), cudaDeviceSynchronize();
}
CASE(v_freed_view) {
  double2* sums = zeros<double2>(256);
  add_pairs<<<1, 32>>>(sums, freed<double>(600) + 2, 256);
}

__global__ void read_field(const char* records, const int* offsets, int* out) {
  out[threadIdx.x] = *reinterpret_cast<const int*>(records + offsets[threadIdx.x]);
}
CASE(v_odd_record_offset) {
  int* offsets = indexes<int>(32, 1, {{7, 42}});
  bad_index(42, offsets + 7);
  read_field<<<1, 32>>>(zeros<char>(256), offsets, zeros<int>(32));
}

// The address happens to be where a stack could be.
__global__ void read_at(const char* base, long offset, int* out) { out[threadIdx.x] = base[offset]; }
CASE(v_offset_into_the_stack) {
  char *base = zeros<char>(64), on_stack = 0;
  read_at<<<1, 1>>>(base, &on_stack - base, zeros<int>(1)), cudaDeviceSynchronize();
}

__global__ void check_all(const long* labels, int count, long classes, float* out) {
#pragma unroll 1
  for (int at = threadIdx.x; at < count; at += blockDim.x) {
    const long label = labels[at];
    if (label == -100) continue;
    assert(label >= 0 && label < classes);
    out[label] += 1;
  }
}
CASE(v_assert_in_a_loop) {
  long* labels = indexes<long>(200, 21, {{3, -100}, {133, 21}});
  bad_index(21, labels + 133), index_limit(21);
  check_all<<<1, 32>>>(labels, 200, 21, zeros<float>(32));
}

__global__ void each_warp_locks(int* lock, volatile int* total, int quitter) {
  if (threadIdx.x % 32 != 0) return;
  while (atomicExch(lock, 1) != 0) __nanosleep(50);
  if (++*total == quitter) return;
  __threadfence();
  atomicExch(lock, 0);
}
CASE(hang_v_warp_exited) { cause("lock_holder_exited"), each_warp_locks<<<1, 256>>>(zeros<int>(1), zeros<int>(1), 3); }
CASE(hang_v_lock_starts_taken) { each_warp_locks<<<1, 256>>>(upload<int>({1}), zeros<int>(1), -1); }

// Blocks 0 and 1 each hold one lock and want the other. The rest leave at once.
__global__ void two_locks(int* locks, volatile int* arrived) {
  if (blockIdx.x > 1) return;
  while (atomicCAS(&locks[blockIdx.x], 0, 1) != 0) {}
  atomicAdd(const_cast<int*>(arrived), 1);
  while (*arrived < 2) {}
  while (atomicCAS(&locks[1 - blockIdx.x], 0, 1) != 0) {}
}
CASE(hang_v_two_locks) { two_locks<<<8, 1>>>(zeros<int>(2), zeros<int>(1)); }
