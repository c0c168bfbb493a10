// Prints what the driver makes of random arguments to cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col: one JSON
// object a line. NVIDIA does not document the layout of a CUtensorMap, so this output is its specification here.
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <random>

std::mt19937_64 engine(1);

unsigned long between(unsigned long least, unsigned long most) { return least + engine() % (most - least + 1); }
// Small values are as likely as large ones.
unsigned long up_to_bits(int bits) { return between(1, 1UL << between(0, bits)); }

template <class T>
void print_list(const char* name, const T* values, int count) {
  printf("\"%s\":[", name);
  for (int at = 0; at < count; ++at) printf(at == 0 ? "%ld" : ",%ld", static_cast<long>(values[at]));
  printf("],");
}

bool print_one(bool im2col) {
  static const int element_bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  const int type = between(0, 12), rank = between(im2col ? 3 : 1, 5), interleave = between(0, 3) == 0 ? between(1, 2) : 0;
  const int swizzle = between(0, 1) * between(0, 3), promotion = between(0, 3), fill = between(0, 3) == 0;
  const unsigned long base = 0x7f0000000000 + 32 * up_to_bits(34);
  cuuint64_t sizes[5], strides[4];
  cuuint32_t box[5], steps[5];
  int lower[3], upper[3];
  const int reach = rank == 3 ? 32767 : rank == 4 ? 127 : 15;
  for (auto& size : sizes) size = up_to_bits(32);
  for (auto& stride : strides) stride = 16 * up_to_bits(35);
  for (auto& length : box) length = up_to_bits(8);
  for (auto& step : steps) step = between(0, 1) ? 1 : between(1, 8);
  for (int at = 0; at < 3; ++at) lower[at] = between(0, 2 * reach) - reach, upper[at] = between(0, 2 * reach) - reach;
  box[0] = 16 / element_bytes[type] * up_to_bits(4);
  const cuuint32_t pixels = up_to_bits(10);

  CUtensorMap map{};
  const auto as_type = CUtensorMapDataType(type);
  const auto result =
      im2col ? cuTensorMapEncodeIm2col(&map, as_type, rank, (void*)base, sizes, strides, lower, upper, box[0], pixels, steps,
                                       CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
                                       CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill))
             : cuTensorMapEncodeTiled(&map, as_type, rank, (void*)base, sizes, strides, box, steps,
                                      CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
                                      CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
  if (result != CUDA_SUCCESS) return false;
  printf("{\"type\":%d,\"base\":%lu,", type, base);
  print_list("sizes", sizes, rank);
  print_list("strides", strides, rank - 1);
  print_list("steps", steps, rank);
  if (im2col) {
    print_list("lower", lower, rank - 2);
    print_list("upper", upper, rank - 2);
    printf("\"channels\":%u,\"pixels\":%u,", box[0], pixels);
  } else {
    print_list("box", box, rank);
  }
  printf("\"interleave\":%d,\"swizzle\":%d,\"promotion\":%d,\"fill\":%d,\"map\":\"", interleave, swizzle, promotion, fill);
  for (unsigned at = 0; at < sizeof map; ++at) printf("%02x", reinterpret_cast<unsigned char*>(&map)[at]);
  puts("\"}");
  return true;
}

int main(int argc, char** argv) {
  if (cudaFree(nullptr) != cudaSuccess) return 2;
  for (const bool im2col : {false, true}) {
    int left = argc > 1 ? atoi(argv[1]) : 200;
    for (int attempt = 0; left > 0 && attempt < 1000000; ++attempt) left -= print_one(im2col);
  }
}
