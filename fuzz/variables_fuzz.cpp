#include <cstddef>
#include <cstdint>

#include "debugger/session/variables.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  warpsight::parse_variable("v", "v", "__half2", {reinterpret_cast<const char*>(data), size});
  return 0;
}
