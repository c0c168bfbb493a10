// Each kind of tensor copy gone wrong, and kernels in which a good copy stands beside another fault. It needs sm_90.
#include <cuda_awbarrier_primitives.h>
#include <cuda_fp16.h>
#include <cuda/barrier>

#include "account.cuh"

using Sizes = std::vector<cuuint64_t>;
using Box = std::vector<cuuint32_t>;

template <class T>
void print_list(const std::vector<T>& values) {
  printf(values.empty() ? " -" : " ");
  for (std::size_t at = 0; at < values.size(); ++at) printf(at == 0 ? "%ld" : ",%ld", static_cast<long>(values[at]));
}

struct Tensor {
  void* base;
  Sizes sizes, strides;
  Box box;
  bool halves = false;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;

  CUtensorMap map() const {
    const cuuint32_t steps[] = {1, 1, 1, 1, 1};
    const cuuint64_t no_strides[1] = {};
    CUtensorMap made;
    if (cuTensorMapEncodeTiled(&made, halves ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
                               sizes.size(), base, sizes.data(), strides.empty() ? no_strides : strides.data(), box.data(),
                               steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
      puts("not encoded"), exit(2);
    return made;
  }

  // One line for each copy that fails.
  void fails_at(const std::vector<int>& coordinates) const {
    printf("copy %p %d", base, halves ? 2 : 4);
    print_list(sizes), print_list(strides), print_list(box), print_list(coordinates);
    puts(""), fflush(stdout);
  }
};

Tensor matrix(void* base) { return {base, {512, 256}, {2048}, {32, 8}}; }
Tensor good_matrix() { return matrix(zeros<float>(512 * 256)); }
Tensor freed_matrix() { return matrix(freed<float>(512 * 256)); }
constexpr int box_bytes = 32 * 8 * 4;

#define INLINE __device__ __forceinline__
INLINE unsigned in_shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

struct alignas(1024) Stage {
  float tile[2][1024];
  unsigned long full;

  INLINE void init() {
    if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(in_shared(&full)));
    __syncthreads();
  }
  INLINE void expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(in_shared(&full)), "r"(bytes) : "memory");
  }
  INLINE void wait(int phase = 0) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(in_shared(&full)), "r"(phase) : "memory");
  }
};

#define LOAD "cp.async.bulk.tensor."
#define TO_SHARED ".shared::cluster.global.mbarrier::complete_tx::bytes"
INLINE void load(const CUtensorMap* map, void* tile, Stage& stage, int x, int y) {
  asm volatile(LOAD "2d" TO_SHARED " [%0], [%1, {%3, %4}], [%2];" ::"r"(in_shared(tile)), "l"(map), "r"(in_shared(&stage.full)), "r"(x), "r"(y) : "memory");
}
INLINE void finish_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  linger();
}

// Thread `issuer` of block `block` copies the box at (x, y), and the other blocks copy nothing.
INLINE void load_one(const CUtensorMap* map, float* out, int block, int issuer, int x, int y, int shift = 0) {
  __shared__ Stage stage;
  if (blockIdx.x != block) return;
  stage.init();
  if (threadIdx.x == issuer) stage.expect(box_bytes), load(map, stage.tile[0] + shift, stage, x, y);
  stage.wait();
  out[threadIdx.x] = stage.tile[0][threadIdx.x];
}

__global__ void from_parameter(float* out, const __grid_constant__ CUtensorMap map, int issuer, int x, int y, int shift) {
  load_one(&map, out, 2, issuer, x, y, shift);
}
void launch_from_parameter(float* out, const Tensor& tensor, int issuer, int x, int y, int shift = 0) {
  guilty_thread(at(2), at(issuer));
  tensor.fails_at({x, y});
  from_parameter<<<4, 64>>>(out, tensor.map(), issuer, x, y, shift);
}
CASE(load_freed) {
  float* out = zeros<float>(64);
  launch_from_parameter(out, freed_matrix(), 37, 96, 40);
}
CASE(load_wide_stride) {
  float* out = zeros<float>(64);
  launch_from_parameter(out, {zeros<float>(512 * 256), {512, 256}, {1 << 28}, {32, 8}}, 0, 64, 200);
}
CASE(load_past_the_end) {
  float* out = zeros<float>(64);
  launch_from_parameter(out, matrix(before_a_wide_hole<float>(512 * 100)), 0, 0, 96);
}
CASE(load_odd_coordinate) {
  cause("tensor_coordinate");
  launch_from_parameter(zeros<float>(64), good_matrix(), 5, 33, 8);
}
// A load may start before the tensor, and its outer coordinates may be odd.
CASE(load_negative_freed) {
  float* out = zeros<float>(64);
  launch_from_parameter(out, freed_matrix(), 0, -4, -3);
}
CASE(load_misaligned_tile) {
  cause("misaligned_shared_buffer");
  launch_from_parameter(zeros<float>(64), good_matrix(), 0, 32, 8, 4);
}
CASE(load_tile_outside) { launch_from_parameter(zeros<float>(64), good_matrix(), 0, 32, 8, 1 << 14); }
CASE(load_host_tensor) {
  alignas(128) float on_stack[512 * 16] = {};
  cause("host_pointer");
  launch_from_parameter(zeros<float>(64), {on_stack, {512, 16}, {2048}, {32, 8}}, 0, 0, 0);
  cudaDeviceSynchronize();
}
CASE(load_wrong_rank) {
  cause("invalid_tensor_map");
  const Tensor cube{zeros<float>(1 << 18), {64, 64, 64}, {256, 16384}, {32, 8, 1}};
  launch_from_parameter(zeros<float>(64), cube, 0, 0, 8);
}
CASE(load_blank_map) {
  cause("invalid_tensor_map");
  guilty_thread(at(2), at(0));
  from_parameter<<<4, 64>>>(zeros<float>(64), CUtensorMap{}, 0, 0, 0, 0);
}

__constant__ CUtensorMap constant_maps[2];
__global__ void from_constant(float* out, int x, int y) { load_one(&constant_maps[1], out, 1, 0, x, y); }
void launch_from_constant(float* out, const Tensor& other, const Tensor& tensor, int x, int y) {
  const CUtensorMap maps[] = {other.map(), tensor.map()};
  cudaMemcpyToSymbol(constant_maps, maps, sizeof maps);
  guilty_thread(at(1), at(0));
  tensor.fails_at({x, y});
  from_constant<<<2, 32>>>(out, x, y);
}
CASE(constant_map_freed) {
  const auto other = good_matrix();
  float* out = zeros<float>(64);
  launch_from_constant(out, other, freed_matrix(), 128, 16);
}

// The map among the parameters is not the one that is used.
__global__ void from_pointer(float* out, const CUtensorMap* map, const __grid_constant__ CUtensorMap unused, int x, int y) {
  load_one(map, out, 0, 32, x, y);
}
void launch_from_pointer(float* out, const CUtensorMap* map, const Tensor& other, int x, int y) {
  guilty_thread(at(0), at(32));
  from_pointer<<<1, 64>>>(out, map, other.map(), x, y);
}
CASE(global_map_freed) {
  const auto other = good_matrix();
  auto* map = zeros<CUtensorMap>(1);
  float* out = zeros<float>(64);
  const auto tensor = freed_matrix();
  const auto encoded = tensor.map();
  cudaMemcpy(map, &encoded, sizeof encoded, cudaMemcpyHostToDevice);
  tensor.fails_at({32, 24});
  launch_from_pointer(out, map, other, 32, 24);
}
CASE(global_map_odd_coordinate) {
  const auto tensor = good_matrix();
  cause("tensor_coordinate");
  tensor.fails_at({7, 24});
  launch_from_pointer(zeros<float>(64), upload<CUtensorMap>({tensor.map()}), good_matrix(), 7, 24);
}
CASE(map_on_the_host) {
  const auto tensor = good_matrix();
  const auto encoded = tensor.map();
  cause("host_pointer");
  launch_from_pointer(zeros<float>(64), &encoded, tensor, 32, 24);
  cudaDeviceSynchronize();
}
CASE(map_misaligned) {
  const auto tensor = good_matrix();
  const auto encoded = tensor.map();
  char* map = zeros<char>(256) + 16;
  cudaMemcpy(map, &encoded, sizeof encoded, cudaMemcpyHostToDevice);
  cause("invalid_tensor_map");
  launch_from_pointer(zeros<float>(64), reinterpret_cast<CUtensorMap*>(map), tensor, 32, 24);
}

// Without __grid_constant__, taking the parameter's address copies it to the thread's stack.
__global__ void from_stack(float* out, CUtensorMap map) { load_one(&map, out, 0, 0, 32, 8); }
CASE(map_on_the_stack) {
  cause("invalid_tensor_map");
  guilty_thread(at(0), at(0));
  from_stack<<<1, 32>>>(zeros<float>(64), good_matrix().map());
}

struct Operands {
  int steps;
  CUtensorMap a, b;
};
__global__ void two_operands(const __grid_constant__ Operands operands, float* out) {
  __shared__ Stage stage;
  stage.init();
  for (int step = 0; step < operands.steps; ++step) {
    if (threadIdx.x == 0) {
      stage.expect(2 * box_bytes);
      load(&operands.a, stage.tile[0], stage, 32 * step, 8 * blockIdx.x);
      load(&operands.b, stage.tile[1], stage, 32 * blockIdx.x, 8 * step);
    }
    stage.wait(step & 1);
    out[threadIdx.x] += stage.tile[0][threadIdx.x] * stage.tile[1][threadIdx.x];
    __syncthreads();
  }
}
CASE(first_of_two) {
  float* out = zeros<float>(64);
  const auto b = good_matrix(), a = freed_matrix();
  guilty_thread(at(0), at(0));
  a.fails_at({0, 0});
  two_operands<<<1, 64>>>({16, a.map(), b.map()}, out);
}
CASE(second_of_two) {
  float* out = zeros<float>(64);
  const auto a = good_matrix(), b = matrix(before_a_wide_hole<float>(512 * 40));
  guilty_thread(at(0), at(0));
  b.fails_at({0, 40});
  two_operands<<<1, 64>>>({16, a.map(), b.map()}, out);
}

template <int rank>
__global__ void load_rank(const __grid_constant__ CUtensorMap map, float* out, int x, int bytes) {
  __shared__ Stage stage;
  stage.init();
  if (threadIdx.x == 0) {
    stage.expect(bytes);
    const unsigned tile = in_shared(stage.tile), full = in_shared(&stage.full);
    if (rank == 1) asm volatile(LOAD "1d" TO_SHARED " [%0], [%1, {%3}], [%2];" ::"r"(tile), "l"(&map), "r"(full), "r"(x) : "memory");
    if (rank == 3) asm volatile(LOAD "3d" TO_SHARED " [%0], [%1, {%3, 5, 6}], [%2];" ::"r"(tile), "l"(&map), "r"(full), "r"(x) : "memory");
    if (rank == 5) asm volatile(LOAD "5d" TO_SHARED ".L2::cache_hint [%0], [%1, {%3, 1, 2, 3, 4}], [%2], 0x1000000000000000;" ::"r"(tile), "l"(&map), "r"(full), "r"(x) : "memory");
    if (rank == 4) asm volatile(LOAD "4d.im2col" TO_SHARED " [%0], [%1, {%3, 2, 3, 1}], [%2], {1, 2};" ::"r"(tile), "l"(&map), "r"(full), "r"(x) : "memory");
  }
  stage.wait();
  out[threadIdx.x] = stage.tile[0][threadIdx.x];
}
CASE(load_1d) {
  float* out = zeros<float>(64);
  const Tensor tensor{freed<float>(4096), {4096}, {}, {64}};
  guilty_thread(at(0), at(0)), tensor.fails_at({128});
  load_rank<1><<<1, 32>>>(tensor.map(), out, 128, 256);
}
CASE(load_3d_swizzled) {
  const Tensor tensor{zeros<__half>(1 << 18), {128, 32, 16}, {256, 8192}, {64, 8, 2}, true, CU_TENSOR_MAP_SWIZZLE_128B};
  cause("tensor_coordinate");
  guilty_thread(at(0), at(0)), tensor.fails_at({4, 5, 6});
  load_rank<3><<<1, 32>>>(tensor.map(), zeros<float>(64), 4, 2048);
}
CASE(load_5d) {
  float* out = zeros<float>(64);
  const Tensor tensor{freed<float>(1 << 18), {16, 8, 8, 8, 8}, {64, 512, 4096, 32768}, {8, 2, 2, 2, 2}};
  guilty_thread(at(0), at(0)), tensor.fails_at({8, 1, 2, 3, 4});
  load_rank<5><<<1, 32>>>(tensor.map(), out, 8, 512);
}
void launch_im2col(float* out, float* base, int channel) {
  const Tensor images{base, {32, 14, 14, 4}, {128, 1792, 25088}, {16, 8}};
  const int corner[] = {-1, -1};
  const cuuint32_t steps[] = {1, 1, 1, 1};
  CUtensorMap map;
  cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, base, images.sizes.data(), images.strides.data(), corner,
                          corner, 16, 8, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                          CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  guilty_thread(at(0), at(0)), images.fails_at({channel, 2, 3, 1});
  load_rank<4><<<1, 32>>>(map, out, channel, 512);
}
CASE(im2col_freed) {
  float* out = zeros<float>(64);
  launch_im2col(out, freed<float>(1 << 16), 16);
}
CASE(im2col_odd_channel) {
  cause("tensor_coordinate");
  launch_im2col(zeros<float>(64), zeros<float>(1 << 16), 3);
}

template <bool reduce>
__global__ void store_box(const __grid_constant__ CUtensorMap map, int x, int y) {
  __shared__ Stage stage;
  stage.tile[0][threadIdx.x] = threadIdx.x;
  asm volatile("fence.proxy.async;");
  __syncthreads();
  if (threadIdx.x != 65) return;
  if (reduce) {
    asm volatile("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {%2, %3}], [%1];" ::"l"(&map), "r"(in_shared(stage.tile)), "r"(x), "r"(y) : "memory");
  } else {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%2, %3}], [%1];" ::"l"(&map), "r"(in_shared(stage.tile)), "r"(x), "r"(y) : "memory");
  }
  finish_stores();
}
template <bool reduce>
void launch_store(const Tensor& tensor, int x, int y) {
  guilty_thread(at(0), at(65)), tensor.fails_at({x, y});
  store_box<reduce><<<1, 256>>>(tensor.map(), x, y);
}
CASE(store_freed) { launch_store<false>(freed_matrix(), 64, 16); }
CASE(store_negative) { cause("tensor_coordinate"), launch_store<false>(good_matrix(), 64, -8); }
CASE(store_odd_coordinate) { cause("tensor_coordinate"), launch_store<false>(good_matrix(), 2, 8); }
CASE(reduce_freed) { launch_store<true>(freed_matrix(), 160, 24); }
CASE(reduce_negative) { cause("tensor_coordinate"), launch_store<true>(good_matrix(), -32, 8); }

__global__ void __cluster_dims__(2) multicast(const __grid_constant__ CUtensorMap map, float* out, int x, unsigned short blocks) {
  __shared__ Stage stage;
  stage.init();
  if (threadIdx.x == 0) stage.expect(box_bytes);
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
  if (threadIdx.x == 0 && blockIdx.x == 1) {
    asm volatile(LOAD "2d" TO_SHARED ".multicast::cluster [%0], [%1, {%3, 48}], [%2], %4;" ::"r"(in_shared(stage.tile)), "l"(&map), "r"(in_shared(&stage.full)), "r"(x), "h"(blocks) : "memory");
  }
  stage.wait();
  out[threadIdx.x] = stage.tile[0][threadIdx.x];
  linger();
}
void launch_multicast(float* out, const Tensor& tensor, int x, unsigned short blocks) {
  guilty_thread(at(1), at(0)), tensor.fails_at({x, 48});
  multicast<<<2, 64>>>(tensor.map(), out, x, blocks);
}
CASE(multicast_freed) {
  float* out = zeros<float>(64);
  launch_multicast(out, freed_matrix(), 32, 3);
}
CASE(multicast_odd_coordinate) { cause("tensor_coordinate"), launch_multicast(zeros<float>(64), good_matrix(), 1, 3); }
CASE(multicast_outside_cluster) { launch_multicast(zeros<float>(64), good_matrix(), 32, 15); }

// A copy with no tensor map.
__global__ void bulk_load(const float* in, float* out, long offset, int bytes) {
  __shared__ Stage stage;
  stage.init();
  if (threadIdx.x == 3) {
    stage.expect(bytes);
    asm volatile("cp.async.bulk" TO_SHARED " [%0], [%1], %3, [%2];" ::"r"(in_shared(stage.tile)), "l"(in + offset), "r"(in_shared(&stage.full)), "r"(bytes) : "memory");
  }
  stage.wait();
  out[threadIdx.x] = stage.tile[0][threadIdx.x];
}
CASE(bulk_far) {
  float* in = zeros<float>(1024);
  guilty(at(0), at(3), in + far);
  bulk_load<<<1, 32>>>(in, zeros<float>(64), far, 1024);
}
CASE(bulk_misaligned) {
  float* in = zeros<float>(1024);
  guilty(at(0), at(3), in + 1);
  bulk_load<<<1, 32>>>(in, zeros<float>(64), 1, 1024);
}

__global__ void load_then_gather(const __grid_constant__ CUtensorMap map, float* out, const float* table, long odd) {
  load_one(&map, out, 0, 0, 32, 8);
  out[threadIdx.x] += table[threadIdx.x == 9 ? odd : 0];
}
CASE(good_copy_then_bad_load) {
  float* table = zeros<float>(64);
  guilty(at(0), at(9), table + far);
  load_then_gather<<<1, 32>>>(good_matrix().map(), zeros<float>(64), table, far);
}

CASE(hang_short_copy) {
  const Tensor tensor{zeros<float>(512 * 256), {512, 256}, {2048}, {32, 4}};
  from_parameter<<<4, 64>>>(zeros<float>(64), tensor.map(), 0, 0, 0, 0);
}

// For `print` and `memory`: two of three arrivals are pending at the trap.
__global__ void show_structures(const __grid_constant__ CUtensorMap map, const CUtensorMap* pointer) {
  __shared__ __mbarrier_t full[2];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __mbarrier_init(&full[0], 3), __mbarrier_init(&full[1], 5), init(&barrier, 7);
  __mbarrier_arrive(&full[0]);
  if (pointer != &map) __trap();
}
CASE(structures) { show_structures<<<1, 1>>>(good_matrix().map(), nullptr); }
