// One access of interest in each kernel, on the line marked with its name. All take the same parameters, so that the
// test can tell what each address must be.
#include <cuda_fp16.h>

#define KERNEL(name) extern "C" __global__ void name(char* base, const int* rows, int step, long stride)

KERNEL(scaled_read) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  base[0] = reinterpret_cast<float*>(base)[i * step - 7];  // scaled_read
}

KERNEL(wide_write) {
  reinterpret_cast<int4*>(base)[threadIdx.x * stride + blockIdx.x] = make_int4(1, 2, 3, step);  // wide_write
}

KERNEL(gathered_byte) {
  long row = rows[threadIdx.x];
  base[row * stride - threadIdx.x] = 1;  // gathered_byte
}

KERNEL(uniform_base) {
  reinterpret_cast<short*>(base + blockIdx.x * stride)[threadIdx.x] = 1;  // uniform_base
}

KERNEL(divided) {
  int i = threadIdx.x * 1000 - 9000;
  reinterpret_cast<double*>(base)[i / step * stride + i % step] = 1;  // divided
}

KERNEL(clamped) {
  int i = min(max(int(threadIdx.x) - 4, 0) * step, 200) ^ (threadIdx.x >> 2 & 5);
  if (threadIdx.x % 4 != 1 && stride > threadIdx.x) reinterpret_cast<int*>(base)[abs(i - 50)] = 1;  // clamped
}

KERNEL(reduction) {
  atomicAdd(reinterpret_cast<unsigned long long*>(base) + threadIdx.x % 5, stride);  // reduction
}

KERNEL(exchange) {
  base[0] = atomicCAS(reinterpret_cast<int*>(base) + 1 + threadIdx.x, step, 1);  // exchange
}

KERNEL(shared_write) {
  extern __shared__ double cells[];
  cells[threadIdx.x * step + 3] = 1;  // shared_write
}

KERNEL(shared_atomic) {
  extern __shared__ int bins[];
  base[0] = atomicMax(bins + rows[threadIdx.x], step);  // shared_atomic
}

__constant__ short weights[4096];
KERNEL(constant_read) {
  base[0] = weights[threadIdx.x * step] >> 3;  // constant_read
}

KERNEL(local_write) {
  volatile int scratch[512];
  scratch[threadIdx.x * step] = 1;  // local_write
}

KERNEL(generic_read) {
  __shared__ int tile[32];
  int* source = stride == 0 ? tile : reinterpret_cast<int*>(base);
  base[0] = source[threadIdx.x + 1];  // generic_read
}

KERNEL(asynchronous_copy) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ int4 stage[];
  unsigned slot = __cvta_generic_to_shared(stage + threadIdx.x);
  char* source = base + threadIdx.x * stride * 16;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(slot), "l"(source));  // asynchronous_copy
#endif
}
