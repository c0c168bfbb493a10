#include <cstddef>
#include <cstdint>

#include "fuzz/in_place_mutator.hpp"
#include "fuzz/sass.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  warpsight::fuzz::read_cubin({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  return warpsight::fuzz::mutate_in_place(data, size, max_size, seed);
}
