// One hang per argument: waits NAME. Tests find the lines by their @tags, so the dumps must be taken again if any move.
#include "launch.cuh"

__device__ __forceinline__ unsigned shared_address(const void* p) { return __cvta_generic_to_shared(p); }

__global__ void two_dimensions(volatile int* flags) {
  if (blockIdx.x == 1 && blockIdx.y == 2 && threadIdx.y == 5) {
    while (flags[3] != 9) {}  // @row_spins
  }
  __syncthreads();  // @rows_wait
  flags[100 + threadIdx.x] = 1;
}

__global__ void named_barriers(int* out) {
  int warp = threadIdx.x / 32;
  if (warp < 2) {
    asm volatile("bar.sync 1, 96;");  // @first_barrier
    out[0] = 1;
  } else if (warp == 2) {
    asm volatile("bar.sync 2, 64;");  // @second_barrier
    out[1] = 2;
  }
}

__device__ __noinline__ void meet(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads));  // @meet
}

__global__ void barrier_helper(int* out, int id) {
  if (threadIdx.x < 64) {
    meet(id, 128);  // @low_meets
    out[threadIdx.x] = 1;
  } else {
    out[0] = 5;
    meet(id + 1, 128);  // @high_meets
    atomicAdd(out, 2);
  }
}

__global__ void one_lane_spins(volatile int* flags) {
  if (threadIdx.x == 37) {
    while (flags[0] == 0) {}  // @lane_spins
  }
  __syncwarp();  // @lanes_wait
  flags[8 + threadIdx.x] = 1;
}

__global__ void shuffle_or_barrier(int* out, int split) {
  int value = threadIdx.x;
  if (threadIdx.x % 32 < split) {
    value = __shfl_sync(0xffffffff, value, 31);  // @shuffle
    out[threadIdx.x] = value;
  } else {
    __syncthreads();  // @barrier_not_shuffle
    atomicAdd(out, value);
  }
}

__global__ void lock_never_released(int* lock, int* total) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {}  // @take_lock
  *total += 1;
}

__global__ void lock_across_barrier(int* total) {
  __shared__ int lock;
  if (threadIdx.x == 0) lock = 0;
  __syncthreads();
  if (threadIdx.x % 32 == 0) {
    while (atomicCAS(&lock, 0, 1) != 0) {}  // @take_shared_lock
  }
  __syncthreads();  // @holder_waits
  if (threadIdx.x % 32 == 0) *total += 1, atomicExch(&lock, 0);
}

__device__ void acquire(int* lock) {
  while (atomicExch(lock, 1) != 0) __nanosleep(200);  // @acquire
}

__global__ void two_locks(int* locks, volatile int* ready) {
  if (blockIdx.x == 0) {
    acquire(locks);
    ready[0] = 1;
    while (ready[1] == 0) {}
    acquire(locks + 1);  // @a_then_b
    locks[8] = 1;
  } else {
    acquire(locks + 1);
    ready[1] = 1;
    while (ready[0] == 0) {}
    acquire(locks);  // @b_then_a
    atomicAdd(locks + 9, 3);
  }
}

__global__ void sleeper(int* out, int rounds) {
  if (threadIdx.x < 32) {
    for (int round = 0; round != rounds; round += 2) __nanosleep(1000000);  // @sleep
  }
  __syncthreads();  // @wait_for_sleeper
  out[threadIdx.x] = 1;
}

__global__ void timer(int* out, long ticks) {
  for (long start = clock64(); clock64() - start < ticks;) {}  // @timer
  out[0] = 1;
}

__global__ void endless_sum(const float* in, float* out, unsigned count) {
  float sum = 0;
  unsigned end = blockIdx.x == 2 && threadIdx.x == 70 ? count + 1 : count;
  for (unsigned i = 0; i != end; i += 2) sum += in[i % 1024];  // @sum
  __syncthreads();  // @wait_for_sum
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void list_cycle(const int* next, int* out) {
  int steps = 0;
  for (int node = 0; node >= 0; node = next[node]) ++steps;  // @walk
  out[threadIdx.x] = steps;
}

__global__ void shared_flag(int* out) {
  __shared__ volatile int ready[4];
  if (threadIdx.x < 4) ready[threadIdx.x] = 7;
  __syncthreads();
  if (threadIdx.x >= 32) {
    while (ready[2] != 8) {}  // @shared_spin
  }
  out[threadIdx.x] = 1;
}

__global__ void too_many_blocks(unsigned* arrived) {
  atomicAdd(arrived, 1);
  while (*static_cast<volatile unsigned*>(arrived) < gridDim.x) {}  // @all_arrive
}

__global__ void look_back(volatile int* done) {
  if (threadIdx.x == 0 && blockIdx.x > 0) {
    while (done[blockIdx.x - 1] == 0) {}  // @look_back
  }
  __syncthreads();  // @after_look_back
  if (threadIdx.x == 0 && blockIdx.x != 3) done[blockIdx.x] = 1;
}

__global__ void poll_with_abort(volatile long* head, volatile int* abort_flag, int* out, int steps) {
  for (int step = 0; step < steps; ++step) {
    for (int spins = 0; *head < step;) {  // @poll_head
      if (++spins == 100) {
        spins = 0;
        if (*abort_flag) return;
      }
    }
    out[step * 32 + threadIdx.x] = step;
  }
}

__global__ void warp_polls(volatile int* flags) {
  while (!__all_sync(0xffffffff, flags[threadIdx.x])) {}  // @warp_polls
  flags[64] = 1;
}

__global__ void block_polls(volatile int* flag) {
  __shared__ int seen;
  do {
    __syncthreads();
    if (threadIdx.x == 0) seen = *flag;  // @block_polls
    __syncthreads();
  } while (!seen);
  flag[64] = 1;
}

__device__ __noinline__ int peek(volatile int* flag) { return *flag; }  // @peek

__global__ void poll_in_helper(int* flags) {
  if (threadIdx.x < 64) {
    while (peek(flags + 1) == 0) {}  // @first_peek
    flags[8] = 1;
  } else {
    while (peek(flags + 2) < 5) {}  // @second_peek
    atomicAdd(flags + 9, 1);
  }
}

__device__ __forceinline__ void wait_parity(unsigned long long* barrier, int parity) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(shared_address(barrier)), "r"(parity));
}

__global__ void __cluster_dims__(2, 1, 1) bytes_never_come(int* out) {
  __shared__ unsigned long long full;
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(&full)));
  __syncthreads();
  if (threadIdx.x == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&full)));
  wait_parity(&full, 0);
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(&full)), "r"(blockIdx.x == 3 ? 4096 : 0));
  }
  wait_parity(&full, 1);  // @wait_for_bytes
  out[threadIdx.x] = 1;
}

__global__ void spin_on(volatile int* flag) {
  asm volatile("griddepcontrol.launch_dependents;");
  while (*flag == 0) {}  // @spin_on
}

__global__ void dependent(int* out) {
  asm volatile("griddepcontrol.wait;");  // @grid_dependency
  out[threadIdx.x] = 1;
}

__global__ void many_rounds(unsigned long long* out, long rounds) {
  __shared__ volatile long turn;
  if (threadIdx.x == 0) turn = 0;
  __syncthreads();
  for (long round = threadIdx.x / 32; round < rounds; round += 2) {
    while (turn != round) {}  // @healthy_wait
    __syncwarp();
    if (threadIdx.x % 32 == 0) turn = round + 1;
  }
  out[0] = 1;
}

// One thread tries the lock for its block, and tells the others through shared memory. The block that gets it exits.
__global__ void broadcast_lock(int* lock) {
  __shared__ int was_held;
  do {
    __syncthreads();
    if (threadIdx.x == 0) was_held = atomicCAS(lock, 0, 1);  // @broadcast_lock
    __syncthreads();
  } while (was_held);
}

int main(int argc, char** argv) {
  auto is = [&](const char* name) { return argc > 1 && !strcmp(argv[1], name); };
  int* memory = zeroed_memory();
  if (!memory) return puts("no GPU"), 2;
  auto* floats = reinterpret_cast<float*>(memory);
  if (is("two_dimensions")) two_dimensions<<<dim3(2, 3), dim3(16, 8)>>>(memory);
  if (is("named_barriers")) named_barriers<<<2, 128>>>(memory);
  if (is("barrier_helper")) barrier_helper<<<1, 128>>>(memory, 3);
  if (is("one_lane_spins")) one_lane_spins<<<1, 96>>>(memory);
  if (is("shuffle_or_barrier")) shuffle_or_barrier<<<1, 32>>>(memory, 10);
  if (is("lock_never_released")) lock_never_released<<<4, 32>>>(memory + 2, memory + 16);
  if (is("lock_across_barrier")) lock_across_barrier<<<1, 96>>>(memory);
  if (is("two_locks")) two_locks<<<2, 1>>>(memory, memory + 64);
  if (is("sleeper")) sleeper<<<1, 64>>>(memory, 1);
  if (is("timer")) timer<<<1, 32>>>(memory, 1L << 60);
  if (is("endless_sum")) endless_sum<<<4, 96>>>(floats, floats + 4096, 64);
  if (is("list_cycle")) list_cycle<<<1, 32>>>(memory, memory + 64);
  if (is("shared_flag")) shared_flag<<<1, 64>>>(memory);
  if (is("too_many_blocks")) {
    cudaFuncSetAttribute(too_many_blocks, cudaFuncAttributeMaxDynamicSharedMemorySize, 120 << 10);
    too_many_blocks<<<1000, 1, 120 << 10>>>(reinterpret_cast<unsigned*>(memory));
  }
  if (is("look_back")) look_back<<<8, 64>>>(memory);
  if (is("poll_with_abort")) poll_with_abort<<<2, 128>>>(reinterpret_cast<long*>(memory), memory + 32, memory + 64, 9);
  if (is("warp_polls")) warp_polls<<<1, 32>>>(memory);
  if (is("block_polls")) block_polls<<<2, 128>>>(memory);
  if (is("poll_in_helper")) poll_in_helper<<<2, 96>>>(memory);
  if (is("bytes_never_come")) bytes_never_come<<<4, 64>>>(memory);
  if (is("host_flag")) {
    int* pinned;
    cudaHostAlloc(&pinned, 64, cudaHostAllocMapped);
    *pinned = 0;
    spin_on<<<1, 32>>>(pinned);
  }
  if (is("two_kernels")) {
    cudaFuncAttributes loaded;
    cudaFuncGetAttributes(&loaded, dependent);
    cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{dim3(2), dim3(64), 0, nullptr, &early, 1};
    cudaStreamCreate(&config.stream);
    spin_on<<<1, 32, 0, config.stream>>>(memory);
    cudaLaunchKernelEx(&config, dependent, memory + 64);
  }
  if (is("broadcast_lock")) broadcast_lock<<<3, 64>>>(memory);
  if (is("many_rounds")) many_rounds<<<1, 64>>>(reinterpret_cast<unsigned long long*>(memory), 1L << 50);
  return wait_for_ever();
}
