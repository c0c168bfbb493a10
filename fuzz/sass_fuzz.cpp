#include <cstddef>
#include <cstdint>

#include "fuzz/sass.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  warpsight::fuzz::read_sass({reinterpret_cast<const char*>(data), size});
  return 0;
}
