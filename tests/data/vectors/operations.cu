// Straight-line kernels that run many kinds of instruction on awkward values, for record.py to step through.
// Run by itself, it prints results.txt: a kernel's name, its three inputs and each of its results, on a line for each thread.
#include <cuda_fp16.h>

#include <cstdio>
#include <cstdlib>

using u32 = unsigned;
using u64 = unsigned long long;

// Each result passes through here, so that the compiler keeps it and can't merge it with its neighbours.
#define KEEP(value) *out++ = u64(value)
constexpr int most_results = 40;

__device__ __forceinline__ void integers(volatile u64* out, u32 a, u32 b, u32 c) {
  const int x = a, y = b, z = c;
  KEEP(a + b + c), KEEP(a - b - c), KEEP(a * b + c), KEEP(a + 77), KEEP(a * 8 + b), KEEP(c - a * 4);
  KEEP(__umulhi(a, b) + c), KEEP(u32(__mulhi(x, y))), KEEP(u64(a) * b + c), KEEP((long long)x * y - z);
  KEEP(a & b | ~c), KEEP(a ^ b ^ c), KEEP(a & b | b & c | a & c), KEEP((a & 0x30) ? b : c);
  KEEP(a << (b & 31)), KEEP(a >> (b & 31)), KEEP(u32(x >> (b & 31))), KEEP(__funnelshift_l(a, b, c));
  KEEP(__funnelshift_rc(a, b, c)), KEEP(__funnelshift_lc(a, b, c)), KEEP(__funnelshift_r(a, b, c));
  KEEP(min(a, b)), KEEP(u32(max(x, y))), KEEP(u32(abs(x))), KEEP(u32(min(x + y, z))), KEEP(max(max(a, b), c));
  KEEP(u32(x << 9 >> 9)), KEEP(u32(short(x))), KEEP(a < b && y >= z), KEEP(x <= y || b != c), KEEP((a > b) != (y == z));
}

__device__ __forceinline__ void bits(volatile u64* out, u32 a, u32 b, u32 c) {
  u32 r;
  KEEP(__popc(a)), KEEP(__clz(a)), KEEP(__ffs(b)), KEEP(__brev(a)), KEEP(__byte_perm(a, b, c)), KEEP(__byte_perm(a, b, 0x5140));
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  KEEP(r);
  asm("bmsk.clamp.b32 %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b));
  KEEP(r);
  asm("bmsk.wrap.b32 %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b));
  KEEP(r);
  asm("bfe.s32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  KEEP(r);
  asm("bfe.u32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(c), "r"(b));
  KEEP(r);
  asm("bfi.b32 %0, %1, %2, %3, 5;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  KEEP(r);
  asm("bfind.s32 %0, %1;" : "=r"(r) : "r"(a));
  KEEP(r);
  asm("shl.b32 %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b));
  KEEP(r);
  asm("shr.s32 %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b));
  KEEP(r);
  KEEP(__sad(a, b, c)), KEEP(__dp4a(a, b, c)), KEEP(__vmaxs2(a, b)), KEEP(__vadd2(a, b)), KEEP(__vimin_s32_relu(a, b));
  KEEP((a & 1 ? b : 3) + (a & 2 ? c : 5) * (a & 4 ? b : 7) + (a & 8 ? c : 9) * (a & 16 ? b : 11));
  KEEP(a / (b | 1)), KEEP(u32(int(a) % (int(c) | 1))), KEEP(a / 7), KEEP(u32(int(b) / 1000));
}

__device__ __forceinline__ void wide(volatile u64* out, u32 a, u32 b, u32 c) {
  const u64 p = u64(a) << 32 | b, q = u64(c) << 32 | a, r = u64(b) << 32 | c;
  const long long x = p, y = q;
  KEEP(p + q), KEEP(p + q + r), KEEP(p - q), KEEP(p - q - r), KEEP(p * q + r), KEEP(__umul64hi(p, q)), KEEP(__mul64hi(x, y));
  KEEP(p + (q << 3)), KEEP(p + 16 * (long long)int(c)), KEEP(p - (q << 2)), KEEP(p << (c & 63)), KEEP(p >> (c & 63));
  KEEP(x >> (c & 63)), KEEP(p < q), KEEP(x >= y), KEEP(p == r), KEEP(x > y || p != r), KEEP(min(p, q)), KEEP(max(x, y));
  KEEP(llabs(x)), KEEP(p / 10), KEEP(x / 48), KEEP(p % (q | 1));
}

__device__ __forceinline__ void reals(volatile u64* out, u32 a, u32 b, u32 c) {
  const float x = __uint_as_float(a), y = __uint_as_float(b), z = int(c) * 0.37f;
  const auto word = [](float value) { return __float_as_uint(value); };
  KEEP(word(x + y)), KEEP(word(x * -y)), KEEP(word(fmaf(fabsf(x), y, -z))), KEEP(word(z - 1.5f)), KEEP(word(__fadd_rz(x, z)));
  KEEP(word(floorf(z))), KEEP(word(ceilf(z))), KEEP(word(truncf(x))), KEEP(word(rintf(z))), KEEP(word(fminf(x, z)));
  KEEP(u32(int(x))), KEEP(u32(z)), KEEP(u32(__float2int_rd(z))), KEEP(u32(__float2int_ru(y))), KEEP(__float2uint_rn(z));
  KEEP((long long)z), KEEP(word(a)), KEEP(word(int(b))), KEEP(word(__uint2float_ru(a))), KEEP(word(__int2float_rz(a)));
  KEEP(x < y), KEEP(!(x >= z)), KEEP(x != y && z > 0), KEEP(word(x <= z ? y : -z)), KEEP(word(fmaxf(y, z))), KEEP(word(z * 4 * x));
  KEEP(word(__fdividef(1, z))), KEEP(word(__saturatef(x + z))), KEEP(__half_as_ushort(__float2half(z))), KEEP(word(short(a)));
  KEEP(__double_as_longlong(double(z) * int(a) + b)), KEEP(u32(int(double(z) / 3))), KEEP(word(float(u64(a) << 20 | b)));
}

// Inputs from memory make the compiler use the lanes' instructions, and parameters those of the uniform datapath.
#define KERNELS(family) \
  extern "C" __global__ void family##_by_lane(u64* out, const u32* in, u32, u32, u32) { \
    family(out + threadIdx.x * most_results, in[3 * threadIdx.x], in[3 * threadIdx.x + 1], in[3 * threadIdx.x + 2]); \
  } \
  extern "C" __global__ void family##_uniform(u64* out, const u32*, u32 a, u32 b, u32 c) { family(out, a, b, c); }
KERNELS(integers)
KERNELS(bits)
KERNELS(wide)
KERNELS(reals)

int main(int, char** argv) {
  const u32 edges[] = {0, 1, 2, 31, 32, 33, 0x7fffffff, 0x80000000, 0xffffffff, 0xfffffff9, 0x3fc00000, 0xc0200000, 0x4f800000};
  srand(atoi(argv[1]));
  const auto pick = [&] { return rand() % 3 == 0 ? u32(rand()) * 2 + rand() % 2 : edges[rand() % 13]; };
  u32* in;
  u64* out;
  cudaMallocManaged(&in, 96 * sizeof *in), cudaMallocManaged(&out, 32 * most_results * sizeof *out);
  const auto run = [&](auto* kernel, const char* name, int threads) {
    for (int at = 0; at < 96; ++at) in[at] = pick();
    for (int at = 0; at < 32 * most_results; ++at) out[at] = 0;
    kernel<<<1, threads>>>(out, in, in[0], in[1], in[2]);
    cudaDeviceSynchronize();
    for (int thread = 0; thread < threads; ++thread) {
      printf("%s %x %x %x", name, in[3 * thread], in[3 * thread + 1], in[3 * thread + 2]);
      for (int at = 0; at < most_results; ++at) printf(" %llx", out[thread * most_results + at]);
      puts("");
    }
  };
#define RUN(family) \
  for (int round = 0; round < 2; ++round) run(family##_by_lane, #family "_by_lane", 32); \
  for (int round = 0; round < 24; ++round) run(family##_uniform, #family "_uniform", 1);
  RUN(integers) RUN(bits) RUN(wide) RUN(reals)
  return cudaDeviceSynchronize();
}
