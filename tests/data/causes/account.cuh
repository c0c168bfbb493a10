// Before it launches, each case prints what a right report says. A case that names no cause has none.
#pragma once

#include <cuda.h>

#include "../../corpus/corpus.cuh"

inline void cause(const char* id) { printf("cause %s\n", id), fflush(stdout); }

inline void bad_index(long value, const void* loaded_from) {
  printf("index %ld %#lx\n", value, reinterpret_cast<unsigned long>(loaded_from)), fflush(stdout);
}

// Memory of which the first byte past the end is unmapped, as are many pages after it.
template <class T>
T* before_a_wide_hole(std::size_t count) {
  CUdeviceptr start = 0;
  CUmemGenericAllocationHandle handle;
  const CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE}};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  cuMemAddressReserve(&start, 64 * page, 0, 0, 0), cuMemCreate(&handle, page, &kind, 0);
  cuMemMap(start, page, 0, handle, 0), cuMemSetAccess(start, page, &access, 1);
  return reinterpret_cast<T*>(start + page) - count;
}

inline void index_limit(long limit) { printf("limit %ld\n", limit), fflush(stdout); }

// The driver may reuse the first pages for itself.
template <class T>
T* freed(std::size_t count) {
  char* memory = zeros<char>(count * sizeof(T) + 64 * page);
  cudaFree(memory);
  return reinterpret_cast<T*>(memory + 32 * page);
}
