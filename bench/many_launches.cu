// Launches ten million kernels, with an allocation now and then. Prints the resident KiB after the first million and
// after the last.
#include <unistd.h>

#include <cstdio>

__global__ void nothing(float*) {}

long resident_kib() {
  long pages = 0;
  FILE* const file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%*d %ld", &pages) != 1) return -1;
  fclose(file);
  return pages * getpagesize() / 1024;
}

int main() {
  float* data = nullptr;
  for (int launch = 1; launch <= 10'000'000; ++launch) {
    if (launch % 32 == 1) {
      if (data != nullptr) cudaFreeAsync(data, nullptr);
      cudaMallocAsync(&data, 4096, nullptr);
    }
    nothing<<<1, 1>>>(data);
    if (launch == 1'000'000 || launch == 10'000'000) printf("%ld ", resident_kib());
  }
  return cudaDeviceSynchronize();
}
