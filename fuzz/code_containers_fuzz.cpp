#include <cstddef>
#include <cstdint>

#include "fuzz/tool_output.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  warpsight::fuzz::read_code_containers({reinterpret_cast<const char*>(data), size});
  return 0;
}
