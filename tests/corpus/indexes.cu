// Bad indexes and pointers into global memory.
#include <cuda_fp16.h>

#include "corpus.cuh"

__global__ void block_2d(float* out, const float* image, const int* row_of, long pitch) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int row = row_of[y * 48 + x];
  out[y * 48 + x] = image[row * pitch + x];  // fault: block_2d
}
CASE(block_2d) {
  float* image = zeros<float>(64 * 1024);
  guilty(at(2, 1), at(5, 7), image + 90000000L * 1024 + 29);
  block_2d<<<dim3(4, 2), dim3(12, 10)>>>(zeros<float>(960), image, indexes<int>(960, 64, {{17 * 48 + 29, 90000000}}), 1024);
}

__global__ void block_3d(double* volume, long plane) {
  long z = blockIdx.z * blockDim.z + threadIdx.z;
  if (threadIdx.x == 3 && threadIdx.y == 2 && z == 7) z *= plane;
  volume[(z * 5 + threadIdx.y) * 6 + threadIdx.x] += 1;  // fault: block_3d
}
CASE(block_3d) {
  double* volume = zeros<double>(4096);
  guilty(at(0, 0, 1), at(3, 2, 3), volume + (7 * far * 5 + 2) * 6 + 3);
  block_3d<<<dim3(1, 1, 3), dim3(6, 5, 4)>>>(volume, far);
}

__global__ void negative_index(float* out, const float* in, const int* shifts) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i - shifts[i]] * 2;  // fault: negative_index
}
CASE(negative_index) {
  float* in = zeros<float>(1024);
  guilty(at(3), at(0), in + 384 - 2000000000);
  negative_index<<<4, 128>>>(zeros<float>(512), in, indexes<int>(512, 1, {{384, 2000000000}}));
}

__global__ void overflowed_index(double* out, const double* in, const int* rows, int width) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int offset = unsigned(rows[i]) * unsigned(width) + i;
  out[i] = in[offset];  // fault: overflowed_index
}
CASE(overflowed_index) {
  double* in = zeros<double>(1 << 16);
  guilty(at(1), at(31), in + int(600000u * 4096u + 95));
  overflowed_index<<<2, 64>>>(zeros<double>(128), in, indexes<int>(128, 8, {{95, 600000}}), 4096);
}

__global__ void unsigned_wrap(double* out, const double* in) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] - in[i - 1];  // fault: unsigned_wrap
}
CASE(unsigned_wrap) {
  double* in = zeros<double>(1024);
  guilty(at(0), at(0), in + 0xffffffffu);
  unsigned_wrap<<<4, 256>>>(zeros<double>(1024), in);
}

__global__ void null_parameter(float* out, const float* in, const float* bias) {
  out[threadIdx.x] = in[threadIdx.x] + bias[threadIdx.x % 8];  // fault: null_parameter
}
CASE(null_parameter) {
  for (unsigned t = 0; t < 24; ++t) guilty(at(0), at(t), reinterpret_cast<float*>(t % 8 * sizeof(float)));
  null_parameter<<<1, 24>>>(zeros<float>(32), zeros<float>(32), nullptr);
}

__global__ void null_in_table(float* out, float* const* rows) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = rows[i][3];  // fault: null_in_table
}
CASE(null_in_table) {
  std::vector<float*> rows(256, zeros<float>(64));
  rows[141] = nullptr;
  guilty(at(2), at(13), reinterpret_cast<float*>(12));
  null_in_table<<<4, 64>>>(zeros<float>(256), upload(rows));
}

__global__ void freed_all(int* out, const int* gone) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = gone[i] + 1;  // fault: freed_all
}
CASE(freed_all) {
  int *out = zeros<int>(128), *gone = zeros<int>(page);
  cudaFree(gone);
  for (unsigned i = 0; i < 128; ++i) guilty(at(i / 64), at(i % 64), gone + i);
  freed_all<<<2, 64>>>(out, gone);
}

__global__ void freed_one(int* out, const int* kept, const int* gone) {
  const int* source = threadIdx.x == 77 ? gone : kept;
  out[threadIdx.x] = source[threadIdx.x];  // fault: freed_one
}
CASE(freed_one) {
  int *out = zeros<int>(128), *kept = zeros<int>(128), *gone = zeros<int>(page);
  cudaFree(gone);
  guilty(at(0), at(77), gone + 77);
  freed_one<<<1, 128>>>(out, kept, gone);
}

__global__ void host_pointer(float* values) {
  values[threadIdx.x] *= 2;  // fault: host_pointer
}
CASE(host_pointer) {
  zeros<int>(1);
  static float values[32];
  for (unsigned t = 0; t < 32; ++t) guilty(at(0), at(t), values + t);
  host_pointer<<<1, 32>>>(values);
}

__global__ void past_the_end(float* out, const float* in) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = sqrtf(in[i]);  // fault: past_the_end
}
CASE(past_the_end) {
  float *out = zeros<float>(1024), *in = before_a_hole<float>(1013);
  for (unsigned i = 1013; i < 1024; ++i) guilty(at(3), at(i % 256), in + i);
  past_the_end<<<4, 256>>>(out, in);
}

__global__ void off_by_one(float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) out[i] = i;  // fault: off_by_one
  linger();
}
CASE(off_by_one) {
  float* out = before_a_hole<float>(300);
  guilty(at(2), at(44), out + 300);
  off_by_one<<<3, 128>>>(out, 300);
}

__global__ void several_lanes(int* out, const short* table, const long* rows) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[rows[i]];  // fault: several_lanes
}
CASE(several_lanes) {
  short* table = zeros<short>(4096);
  const std::map<std::size_t, long> odd{{98, far}, {103, -far * 3}, {127, far + 9}};
  for (auto [i, row] : odd) guilty(at(1), at(i - 64), table + row);
  several_lanes<<<3, 64>>>(zeros<int>(192), table, indexes(192, 4096, odd));
}

__global__ void most_lanes(float* out, const float* in, long stride) {
  out[threadIdx.x] = in[threadIdx.x * stride];  // fault: most_lanes
}
CASE(most_lanes) {
  float* in = zeros<float>(64);
  for (unsigned t = 1; t < 32; ++t) guilty(at(0), at(t), in - t * far);
  most_lanes<<<1, 32>>>(zeros<float>(32), in, -far);
}

__global__ void vector_read(float* out, const float4* in, const int* rows) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 v = in[rows[i]];  // fault: vector_read
  out[i] = v.x * v.y + v.z * v.w;
}
CASE(vector_read) {
  float4* in = zeros<float4>(512);
  guilty(at(1), at(70), in + 1500000000);
  vector_read<<<2, 96>>>(zeros<float>(192), in, indexes<int>(192, 512, {{166, 1500000000}}));
}

__global__ void vector_misaligned(float4* out, const float* in, int width) {
  int row = threadIdx.x;
  out[row] = *reinterpret_cast<const float4*>(in + row * width);  // fault: vector_misaligned
}
CASE(vector_misaligned) {
  float* in = zeros<float>(1024);
  for (unsigned t = 1; t < 32; t += 2) guilty(at(0), at(t), in + t * 6);
  vector_misaligned<<<1, 32>>>(zeros<float4>(32), in, 6);
}

__global__ void half_misaligned(__half* values, const int* starts) {
  auto* pair = reinterpret_cast<unsigned*>(values + starts[threadIdx.x]);
  __half2 one = __floats2half2_rn(threadIdx.x, 1);
  *pair = reinterpret_cast<unsigned&>(one);  // fault: half_misaligned
  linger();
}
CASE(half_misaligned) {
  __half* values = zeros<__half>(1024);
  guilty(at(0), at(50), values + 333);
  half_misaligned<<<1, 64>>>(values, indexes<int>(64, 1, {{50, 333}}));
}

__global__ void half_embedding(float* out, const __half* weights, const long* tokens, int width) {
  int token = blockIdx.x * blockDim.y + threadIdx.y;
  const __half* row = weights + tokens[token] * width;
  for (int c = threadIdx.x; c < width; c += blockDim.x) {
    __half weight = row[c];  // fault: half_embedding
    out[token * width + c] = __half2float(weight);
  }
}
CASE(half_embedding) {
  __half* weights = zeros<__half>(100 * 64);
  for (unsigned c = 0; c < 64; ++c) guilty(at(1), at(c % 8, 6), weights + far * 64 + c);
  half_embedding<<<3, dim3(8, 8)>>>(zeros<float>(24 * 64), weights, indexes<long>(24, 100, {{14, far}}), 64);
}

__global__ void divided_index(float* out, const float* in, int width, int height, long batch_stride) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int column = i % width, row = i / width % height, batch = i / width / height;
  out[i] = in[batch * batch_stride + column * height + row];  // fault: divided_index
}
CASE(divided_index) {
  float* in = zeros<float>(1024);
  for (unsigned i = 23 * 11; i < 256; ++i) guilty(at(1), at(i - 128), in + far + i % 23 * 11);
  divided_index<<<2, 128>>>(zeros<float>(256), in, 23, 11, far);
}

__global__ void float_index(float* out, const float* table, const float* positions, float scale) {
  int cell = int(floorf(positions[threadIdx.x] * scale));
  out[threadIdx.x] = table[cell];  // fault: float_index
}
CASE(float_index) {
  float* table = zeros<float>(1024);
  guilty(at(0), at(19), table - 2147483648L);
  float_index<<<1, 64>>>(zeros<float>(64), table, indexes<float>(64, 100, {{19, -1e30f}}), 2.5f);
}

__global__ void not_canonical(int* out, int* const* cells) {
  out[threadIdx.x] = *cells[threadIdx.x];  // fault: not_canonical
}
CASE(not_canonical) {
  std::vector<int*> cells(64, zeros<int>(1));
  cells[37] = reinterpret_cast<int*>(0xdeadbeefdeadbee0);
  guilty(at(0), at(37), cells[37]);
  not_canonical<<<1, 64>>>(zeros<int>(64), upload(cells));
}
