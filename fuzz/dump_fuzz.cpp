// Seeds: the files of tests/data/dumps, packed and unpacked.

#include <sys/mman.h>

#include "base/descriptor.hpp"
#include "fuzz/dump_exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpsight;
  static const auto machine = [] {
    auto local = local_machine();
    // Every changed instruction would otherwise cost a run of nvdisasm. Code that is in the cache is still analysed.
    local->choose_tool("nvdisasm", "/bin/false");
    return local;
  }();
  const Descriptor file(memfd_create("dump", 0));
  write_all(file.get(), {reinterpret_cast<const char*>(data), size}, "the input");
  sass::Disassembler disassembler(machine);
  fuzz::exercise_dump(fmt::format("/proc/self/fd/{}", file.get()), machine, disassembler);
  return 0;
}
