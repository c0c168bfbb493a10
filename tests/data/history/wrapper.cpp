// A library of the user's own, to be preloaded. It finds what it wraps with RTLD_NEXT.
#include <dlfcn.h>

#include <cstdio>

extern "C" int cuCtxSynchronize() {
  printf("wrapped\n");
  return reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "cuCtxSynchronize"))();
}

// If this got itself back, as it would from a dlsym that hid its caller, it would never return.
extern "C" int shared_bytes_of_last_launch() {
  return 1000 + reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "shared_bytes_of_last_launch"))();
}
