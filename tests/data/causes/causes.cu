// A fault or a hang for each cause that a report can name, and others that look alike and have no such cause.
#include <cassert>
#include <cstring>
#include <random>

#include "account.cuh"

std::vector<float> normal_floats(std::size_t count) {
  std::mt19937 engine(7);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (auto& value : values) value = normal(engine);
  return values;
}

// Offsets that wrap at 32 bits. The tensors are as large as their offsets need.

constexpr std::size_t huge = (1UL << 31) + (1UL << 28);

__global__ void read_rows(const char* table, const int* rows, int stride, int* out) {
  out[threadIdx.x] = table[rows[blockIdx.x] * stride + static_cast<int>(threadIdx.x)];
}
CASE(wrapped_product) {
  int *rows = upload<int>({5, 270000}), *out = zeros<int>(64);
  cause("wrapped_offset");
  read_rows<<<2, 64>>>(zeros<char>(huge), rows, 8192, out);
}
CASE(negative_row) { read_rows<<<2, 64>>>(zeros<char>(4096), upload<int>({0, -250000}), 8192, zeros<int>(64)); }
CASE(far_row) { read_rows<<<2, 64>>>(zeros<char>(4096), upload<int>({0, 200000}), 8192, zeros<int>(64)); }
// The product wraps too, but no tensor has this row.
CASE(garbage_row) { read_rows<<<2, 64>>>(zeros<char>(4096), upload<int>({0, 0x7ead5eef}), 8200, zeros<int>(64)); }

__global__ void read_plane(const char* planes, int width, int height, int first, int* out) {
  const int plane = first + blockIdx.x, x = threadIdx.x, y = threadIdx.y;
  out[x] = planes[(plane * height + y) * width + x];
}
CASE(wrapped_nested) {
  int* out = zeros<int>(64);
  cause("wrapped_offset");
  read_plane<<<2, dim3(32, 2)>>>(zeros<char>(huge), 4096, 4096, 127, out);
}

__global__ void read_after(const char* text, int start, int length, int* out) {
  out[threadIdx.x] = text[start + length + static_cast<int>(threadIdx.x)];
}
CASE(wrapped_sum) {
  int* out = zeros<int>(64);
  cause("wrapped_offset");
  read_after<<<1, 32>>>(zeros<char>(huge), 2000000000, 200000000, out);
}
CASE(negative_sum) { read_after<<<1, 32>>>(zeros<char>(64), -2000000000, 5, zeros<int>(64)); }

__global__ void write_pages(char* pages, int first) {
  const int offset = (first + blockIdx.x) * 65536;
  pages[offset + static_cast<long>(threadIdx.x)] = 1;
  linger();
}
CASE(wrapped_shift) {
  cause("wrapped_offset");
  write_pages<<<4, 32>>>(zeros<char>(huge), 32765);
}

__global__ void read_narrowed(const char* table, const long* offsets, int* out) {
  const int offset = offsets[threadIdx.x];
  out[threadIdx.x] = table[offset];
}
CASE(narrowed_offset) {
  long* offsets = indexes<long>(32, 100, {{4, 2200000000}});
  int* out = zeros<int>(64);
  cause("wrapped_offset");
  read_narrowed<<<1, 32>>>(zeros<char>(huge), offsets, out);
}

// A hash is meant to wrap. The mistake is that its sign is kept.
__global__ void read_hashed(const float* table, const int* keys, float* out) {
  out[threadIdx.x] = table[static_cast<int>(keys[threadIdx.x] * 2654435761U) >> 2];
}
CASE(signed_hash) { read_hashed<<<1, 32>>>(zeros<float>(64), indexes<int>(32, 1, {{3, 1}}), zeros<float>(64)); }

__global__ void read_previous(const float* values, unsigned back, float* out) { out[threadIdx.x] = values[threadIdx.x - back]; }
CASE(unsigned_below_zero) {
  cause("wrapped_offset");
  read_previous<<<1, 32>>>(zeros<float>(64), 1, zeros<float>(64));
}

// Indexes that come from memory.

template <class Index>
__global__ void gather(const float* table, const Index* rows, float* out, int width) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[static_cast<long>(rows[i]) * width];
}
template <class Index>
void gather_with(Index odd) {
  Index* rows = indexes<Index>(128, 50, {{77, odd}});
  bad_index(odd, rows + 77);
  gather<<<2, 64>>>(zeros<float>(3200), rows, zeros<float>(128), 64);
}
CASE(index_one_float) { cause("float_as_index"), gather_with<int>(0x3f800000); }
CASE(index_negative_float) { cause("float_as_index"), gather_with<int>(0xc0200000); }
CASE(index_double) { cause("float_as_index"), gather_with<long>(0x4045000000000000 + (1L << 44)); }
CASE(index_two_floats) { cause("float_as_index"), gather_with<long>(0x3f0000003f800000); }
CASE(index_many_floats) {
  cause("float_as_index");
  gather<<<2, 64>>>(zeros<float>(3200), reinterpret_cast<int*>(upload(normal_floats(128))), zeros<float>(128), 64);
}
CASE(index_too_large) { gather_with<int>(70000000); }
CASE(index_billion) { gather_with<int>(1000000000); }
CASE(index_power_of_two) { gather_with<int>(1 << 30); }
CASE(index_int_max) { gather_with<int>(0x7fffffff); }
CASE(index_memset) { gather_with<int>(0x3f3f3f3f); }
CASE(index_random) { gather_with<int>(0x3e91c7a5); }
CASE(index_long) { gather_with<long>(5000000000); }
CASE(index_many_random) {
  std::mt19937 engine(3);
  std::vector<int> rows(128);
  for (auto& row : rows) row = engine();
  gather<<<2, 64>>>(zeros<float>(3200), upload(rows), zeros<float>(128), 64);
}

__global__ void copy_row(const float* table, const int* choice, float* out) {
  out[blockIdx.x * 128 + threadIdx.x] = table[choice[blockIdx.x] * 128L + threadIdx.x];
}
CASE(index_per_block) {
  int* choice = indexes<int>(16, 64, {{12, 70000000}});
  bad_index(70000000, choice + 12);
  copy_row<<<16, 128>>>(zeros<float>(64 * 128), choice, zeros<float>(16 * 128));
}

__global__ void scatter(float* bins, const int* slots, const float* values) {
  atomicAdd(&bins[slots[threadIdx.x]], values[threadIdx.x]);
  linger();
}
CASE(scatter_swapped_arguments) {
  cause("float_as_index");
  scatter<<<1, 64>>>(zeros<float>(64), reinterpret_cast<int*>(upload(normal_floats(64))), zeros<float>(64));
}

// Pointers that come from memory.

__global__ void sum_batches(const float* const* batches, float* out) { out[threadIdx.x] += batches[blockIdx.x][threadIdx.x]; }
template <class T>
void sum_batches_of(const std::vector<T>& data) {
  sum_batches<<<1, 32>>>(reinterpret_cast<float**>(upload(data)), zeros<float>(32));
}
CASE(pointer_two_floats) { cause("float_as_pointer"), sum_batches_of<float>({1, 1}); }
CASE(pointer_random_floats) { cause("float_as_pointer"), sum_batches_of<float>({0.7312f, -1.2043f}); }
CASE(pointer_double) { cause("float_as_pointer"), sum_batches_of<double>({2.5}); }
CASE(pointer_poison) { sum_batches_of<unsigned long>({0xdeadbeefdeadbee0}); }
CASE(pointer_two_ints) { sum_batches_of<int>({16, 17}); }
CASE(pointer_text) { sum_batches_of<char>({'D', 'A', 'T', 'A', 'B', 'A', 'S', 'E'}); }
CASE(pointer_freed) {
  float **batches = zeros<float*>(1), *out = zeros<float>(32), *gone = freed<float>(32);
  cudaMemcpy(batches, &gone, sizeof gone, cudaMemcpyHostToDevice);
  sum_batches<<<1, 32>>>(batches, out);
}
CASE(pointer_to_heap) { cause("host_pointer"), sum_batches_of<float*>({new float[32]}); }
CASE(pointer_null) { sum_batches_of<float*>({nullptr}); }

// Pointers among the parameters.

struct Scaling {
  int count;
  float* values;
  const float* factor;
};
__global__ void scale(Scaling scaling, int unused) { scaling.values[threadIdx.x] *= *scaling.factor; }
void scale_by(float* values, const float* factor) { scale<<<1, 32>>>({32, values, factor}, 0), cudaDeviceSynchronize(); }
float static_factor = 2;
CASE(host_stack) {
  const float factor = 2;
  cause("host_pointer"), scale_by(zeros<float>(32), &factor);
}
CASE(host_heap) { cause("host_pointer"), scale_by(zeros<float>(32), new float(2)); }
CASE(host_static) { cause("host_pointer"), scale_by(zeros<float>(32), &static_factor); }
CASE(host_large_vector) { cause("host_pointer"), scale_by(zeros<float>(32), std::vector<float>(1 << 22).data()); }
CASE(parameter_null) { scale_by(zeros<float>(32), nullptr); }
CASE(parameter_freed) {
  float* values = zeros<float>(32);
  scale_by(values, freed<float>(32));
}

__global__ void copy_quads(float* out, const float* in, int pitch, int skip) {
  reinterpret_cast<float4*>(out)[threadIdx.x] = *reinterpret_cast<const float4*>(in + threadIdx.x * pitch + skip);
}
CASE(misaligned_view) { cause("misaligned_parameter"), copy_quads<<<1, 32>>>(zeros<float>(128), zeros<float>(512) + 2, 4, 0); }
CASE(misaligned_pitch) { copy_quads<<<1, 32>>>(zeros<float>(128), zeros<float>(512), 5, 0); }
CASE(misaligned_skip) { copy_quads<<<1, 32>>>(zeros<float>(128), zeros<float>(512), 4, 1); }
// The kernel steps over the view's first three elements, as it should, and the pitch is at fault.
CASE(misaligned_pitch_of_view) { copy_quads<<<1, 32>>>(zeros<float>(128), zeros<float>(512) + 1, 6, 3); }

// Asserts.

template <class Label>
__global__ void pick_scores(const float* scores, const Label* labels, Label classes, float* out) {
  const Label label = labels[threadIdx.x];
  assert(label >= 0 && label < classes);
  out[threadIdx.x] = scores[threadIdx.x * classes + label];
}
template <class Label>
void pick_with(Label odd) {
  Label* labels = indexes<Label>(64, 10, {{37, odd}});
  guilty_thread(at(0), at(37)), bad_index(odd, labels + 37), index_limit(10);
  pick_scores<Label><<<1, 64>>>(zeros<float>(640), labels, 10, zeros<float>(64));
}
CASE(assert_label) { pick_with<int>(10); }
CASE(assert_long_label) { pick_with<long>(12); }
CASE(assert_negative_label) { pick_with<long>(-100); }

__global__ void check_shape(int rows, int columns, int* out) {
  assert(rows % 8 == 0);
  assert(rows == columns);
  *out = rows;
}
CASE(assert_equal) { check_shape<<<1, 1>>>(64, 48, zeros<int>(1)); }

__global__ void check_probabilities(const float* p, float* out) {
  assert(p[threadIdx.x] <= 1.0f);
  out[threadIdx.x] = logf(p[threadIdx.x]);
}
CASE(assert_float) { check_probabilities<<<1, 32>>>(indexes<float>(32, 1, {{6, 1.5f}}), zeros<float>(32)); }

// Locks.

__global__ void add_locked(int* lock, volatile int* total, int quitter, volatile int* ready) {
  if (threadIdx.x == 0) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    if (blockIdx.x == quitter) return;
    while (*ready == 0) {}
    *total += 1;
    __threadfence();
    atomicExch(lock, 0);
  }
}
__global__ void add_in_turn(int* lock, volatile int* total, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    if (threadIdx.x == 0) {
      while (atomicCAS(lock, 0, 1) != 0) {}
      *total += 1;
      if (round != 1) atomicExch(lock, 0);
    }
    __syncthreads();
  }
}
CASE(hang_holder_exited) { cause("lock_holder_exited"), add_locked<<<16, 32>>>(zeros<int>(1), zeros<int>(1), 0, upload<int>({1})); }
CASE(hang_holder_waits) { add_locked<<<16, 32>>>(zeros<int>(1), zeros<int>(1), -1, zeros<int>(1)); }
CASE(hang_holder_locks_again) { add_in_turn<<<8, 64>>>(zeros<int>(1), zeros<int>(1), 4); }
CASE(hang_lock_never_free) { add_locked<<<16, 32>>>(upload<int>({1}), zeros<int>(1), -1, upload<int>({1})); }
