#include <cstddef>
#include <cstdint>

#include "fuzz/tool_output.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  warpsight::fuzz::read_job_evidence({reinterpret_cast<const char*>(data), size});
  return 0;
}
