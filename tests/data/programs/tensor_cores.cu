// A tensor-core GEMM step for each generation, and the instructions that surround it in real kernels. It is only compiled.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

template <class In, class Out, int M, int K>
__device__ void warp_gemm(const In* a, const In* b, Out* c, int steps) {
  __shared__ alignas(128) In tile[2][256];
  wmma::fragment<wmma::matrix_a, M, M, K, In, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, M, M, K, In, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, M, M, K, Out> sum;
  wmma::fill_fragment(sum, 0);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(tile[0]) + 16 * threadIdx.x), "l"(a + step * 256));
    asm volatile("cp.async.commit_group; cp.async.wait_all;");
    tile[1][threadIdx.x] = b[step * 256 + threadIdx.x];
    __syncthreads();
    wmma::load_matrix_sync(left, tile[0], 16);
    wmma::load_matrix_sync(right, tile[1], 16);
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(c, sum, M, wmma::mem_row_major);
}

__global__ void gemm_half(const half* a, const half* b, float* c, int n) { warp_gemm<half, float, 16, 16>(a, b, c, n); }
__global__ void gemm_int8(const signed char* a, int* c, int n) { warp_gemm<signed char, int, 16, 16>(a, a, c, n); }
__global__ void gemm_double(const double* a, double* c, int n) { warp_gemm<double, double, 8, 4>(a, a, c, n); }

__global__ void epilogue(float2* out, half2* halves, long* wide, long limit, unsigned long other) {
  const int i = threadIdx.x;
  halves[i] = __hmax2(__hfma2(halves[i], halves[i + 32], __float22half2_rn(out[i])), halves[i + 64]);
  wide[min(wide[i], limit)] = max((unsigned long)wide[i + 32], other) + __reduce_add_sync(~0U, i) + min(limit, (long)other);
#if __CUDA_ARCH__ >= 1000
  out[i] = __ffma2_rn(__fadd2_rn(out[i], out[i + 32]), __fmul2_rn(out[i + 64], out[i + 96]), out[i + 128]);
#endif
}

#if __CUDA_ARCH__ >= 890
__global__ void gemm_fp8(const unsigned* a, float* c) {
  asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%5,%4,%5}, {%4,%5}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a[threadIdx.x]), "r"(a[threadIdx.x + 32]));
}
#endif

#if __CUDA_ARCH__ >= 900
__global__ void __cluster_dims__(2) __launch_bounds__(128, 1) gemm_pipelined(const void* map, unsigned long descriptor, float* c) {
  __shared__ alignas(128) unsigned tile[1024];
  __shared__ alignas(16) unsigned long barrier, work[2];
  const unsigned to = shared_address(tile), full = shared_address(&barrier);
  float d[4] = {};
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.mbarrier_init.release.cluster; griddepcontrol.wait;" ::"r"(full));
  cooperative_groups::this_cluster().sync();
  asm volatile(
      "{ .reg .pred p; elect.sync _|p, -1; @p mbarrier.arrive.expect_tx.shared.b64 _, [%2], 4096;"
      "@p cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %3}], [%2];"
      "wait: mbarrier.try_wait.parity.shared.b64 p, [%2], 0; @!p bra wait; }" ::"r"(to), "l"(map), "r"(full), "r"(blockIdx.x));
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile(
      "setmaxnreg.inc.sync.aligned.u32 248; wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(descriptor));
#endif
#ifdef __CUDA_ARCH_FEAT_SM100_ALL
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32;" ::"r"(to) : "memory");
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %6, 0; tcgen05.cp.cta_group::1.128x256b [%4], %5;"
      "tcgen05.mma.cta_group::1.kind::f16 [%4], %5, %5, %6, p;"
      "tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [%6];"
      "tcgen05.ld.sync.aligned.32x32b.x4.b32 {%0,%1,%2,%3}, [%4]; tcgen05.wait::ld.sync.aligned;"
      "tcgen05.st.sync.aligned.16x256b.x1.b32 [%4], {%3,%2,%1,%0};"
      "tcgen05.ld.sync.aligned.16x128b.x2.b32 {%0,%1,%2,%3}, [%4]; tcgen05.wait::ld.sync.aligned;"
      "tcgen05.dealloc.cta_group::1.sync.aligned.b32 %4, 32; tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned; }"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(tile[0]), "l"(descriptor), "r"(full));
#endif
#if __CUDA_ARCH__ >= 1000
  asm volatile("st.bulk.weak.shared::cta [%0], 4096, 0;" ::"r"(to));
  asm volatile("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [%0], [%1];" ::"r"(shared_address(work)), "r"(full));
#endif
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(to), "r"(threadIdx.x));
  asm volatile(
      "fence.proxy.async; cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%2, %2}], [%1];"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(map), "r"(to), "r"(blockIdx.x));
  c[threadIdx.x] = d[0] + d[1] + d[2] + d[3];
}
#endif
