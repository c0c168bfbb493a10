// Calls the driver in each of the ways that real programs do. The tests find its lines by their comments.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using Handle = std::uint64_t;
using Launch = int(Handle, int, int, int, int, int, int, int, Handle, void**, void**);

extern "C" {
Launch cuLaunchKernel;
int cuDevicePrimaryCtxRetain(Handle*, int);
int cuCtxSynchronize();
int cuModuleGetFunction(Handle*, void*, const char*);
int cuMemAlloc_v2(Handle*, Handle);
int cuMemFree_v2(Handle);
int cuMemMap(Handle, Handle, Handle, Handle, Handle);
int cuMemUnmap(Handle, Handle);
int cuStreamCreate(Handle*, int);
int cuStreamSynchronize(Handle);
int cuEventRecord(Handle, Handle);
int cuStreamWaitEvent(Handle, Handle, int);
int cuStreamBeginCapture_v2(Handle, int);
int cuStreamEndCapture(Handle, Handle*);
int cuGraphInstantiateWithFlags(Handle*, Handle, Handle);
int cuGraphLaunch(Handle, Handle);
int nvrtcCreateProgram(Handle*, const char*, const char*, int, const char**, const char**);
int shared_bytes_of_last_launch();
}

Handle scale, data;
void* arguments[] = {&data};

[[gnu::always_inline]] inline int launch(Handle stream, Launch* function = cuLaunchKernel, int threads = 128) {
  return function(scale, 4, 2, 1, threads, 1, 1, 96, stream, arguments, nullptr);  // the call
}

void ways() {
  launch(0);  // linked
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  launch(0, reinterpret_cast<Launch*>(dlsym(driver, "cuLaunchKernel")));  // by name
  void* found = nullptr;
  using GetAddress = int(const char*, void**, int, Handle, int*);
  reinterpret_cast<GetAddress*>(dlsym(driver, "cuGetProcAddress_v2"))("cuLaunchKernel", &found, 13000, 0, nullptr);
  launch(0, reinterpret_cast<Launch*>(found));  // by address
  const int refused = launch(0, cuLaunchKernel, 2048);
  printf("refused %d, shared bytes %d, unknown %p\n", refused, shared_bytes_of_last_launch(),
         dlsym(driver, "cuMemFreeAsync"));
  printf("synchronised %d\n", cuCtxSynchronize());
}

void graph() {
  Handle stream, captured, executable;
  cuStreamCreate(&stream, 1);
  cuStreamBeginCapture_v2(stream, 0);
  launch(stream);  // first node
  data += 64;
  launch(stream);  // second node
  cuStreamEndCapture(stream, &captured);
  cuGraphInstantiateWithFlags(&executable, captured, 0);
  for (int replay = 1; replay <= 9; ++replay) {
    cuStreamSynchronize(stream);
    cuGraphLaunch(executable, stream);  // replay
  }
}

// As NCCL does, these pass fewer bytes than the parameter has.
void packed() {
  std::uint32_t start = 1;
  std::size_t bytes = sizeof start;
  void* extra[] = {reinterpret_cast<void*>(1), &start, reinterpret_cast<void*>(2), &bytes, nullptr};
  cuLaunchKernel(scale, 1, 1, 1, 32, 1, 1, 0, 0, nullptr, extra);  // first packed
  start = 2;
  cuLaunchKernel(scale, 1, 1, 1, 32, 1, 1, 0, 0, nullptr, extra);  // second packed
}

void memory() {
  cuMemFree_v2(data);                   // free
  cuMemMap(0x500000, 0x1000, 0, 0, 0);  // first mapping
  cuMemMap(0x501000, 0x1000, 0, 0, 0);  // second mapping
  cuMemUnmap(0x500000, 0x2000);         // unmap
  Handle program;
  nvrtcCreateProgram(&program, "first\nsecond\n", "generated.cu", 0, nullptr, nullptr);
}

void streams() {
  Handle producer, consumer, other;
  cuStreamCreate(&producer, 1), cuStreamCreate(&consumer, 1), cuStreamCreate(&other, 1);
  launch(producer);  // awaited
  cuEventRecord(0x10, producer);
  launch(producer);
  launch(other);
  cuStreamWaitEvent(consumer, 0x10, 0);
  cuStreamSynchronize(consumer);  // blocked
}

// Its unwind table needs an expression, as do those of cuBLAS.
[[gnu::noinline]] void realigned(int bytes) {
  alignas(64) char aligned[64];
  void* const extra = __builtin_alloca(bytes);
  void* pointers[] = {aligned, extra};
  cuLaunchKernel(scale, 1, 1, 1, 32, 1, 1, 0, 0, pointers, nullptr);
}

void library() {
  realigned(24);   // first depth
  realigned(200);  // second depth
}

[[gnu::noinline]] void descend(int depth) { depth == 0 ? void(launch(0)) : descend(depth - 1); }

// The two stacks are equally deep, and differ only far from the launch.
void deep() {
  for (volatile int round = 0; round < 4; round = round + 1) descend(20);  // one way down
  descend(20);                                                             // another way down
}

void threads() {
  pthread_t workers[4];
  const auto work = [](void*) -> void* {
    for (int index = 0; index < 10000; ++index) launch(0);  // worker
    return nullptr;
  };
  for (auto& worker : workers) pthread_create(&worker, nullptr, work, nullptr);
  for (int child = 0; child < 10; ++child) {
    if (fork() == 0) _exit(launch(0));
    int status = 0;
    wait(&status);
    if (status != 0) exit(1);
  }
  for (const auto worker : workers) pthread_join(worker, nullptr);
}

int main(int, char** words) {
  Handle context;
  cuDevicePrimaryCtxRetain(&context, 0);
  cuModuleGetFunction(&scale, nullptr, "_Z5scalePf");
  cuMemAlloc_v2(&data, 4096);  // allocation
  if (strcmp(words[1], "ways") == 0) ways();
  if (strcmp(words[1], "graph") == 0) graph();
  if (strcmp(words[1], "packed") == 0) packed();
  if (strcmp(words[1], "memory") == 0) memory();
  if (strcmp(words[1], "streams") == 0) streams();
  if (strcmp(words[1], "library") == 0) library();
  if (strcmp(words[1], "deep") == 0) deep();
  if (strcmp(words[1], "threads") == 0) threads();
}
