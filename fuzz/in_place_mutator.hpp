#pragma once

// For formats that are full of offsets and lengths. An insertion spoils all of those after it, and the input is refused
// at once, so most mutations here change a few places and move nothing.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace warpsight::fuzz {

inline std::size_t mutate_in_place(std::uint8_t* data, std::size_t size, std::size_t max_size, unsigned seed) {
  constexpr std::size_t window = 16;
  std::minstd_rand random(seed);
  if (size <= window || random() % 8 == 0) return LLVMFuzzerMutate(data, size, max_size);
  for (auto places = 1 + random() % 16; places > 0; --places) {
    auto* const start = data + random() % (size - window);
    // Padding and unused memory are most of a dump.
    if (std::any_of(start, start + window, [](auto byte) { return byte != 0; }))
      LLVMFuzzerMutate(start, window, window);
  }
  return size;
}

}  // namespace warpsight::fuzz
