#include <sys/mman.h>

#include "base/descriptor.hpp"
#include "fuzz/dump_exercise.hpp"
#include "fuzz/in_place_mutator.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpsight;
  static const auto machine = [] {
    auto local = local_machine();
    // Only the seeds' code is disassembled, into the cache: each changed instruction would cost a run of nvdisasm.
    sass::Disassembler real(local);
    for (const auto& seed : std::filesystem::directory_iterator("seeds/dump_fuzz"))
      fuzz::exercise_dump(seed.path(), local, real);
    local->choose_tool("nvdisasm", "/bin/false");
    return local;
  }();
  const Descriptor file(memfd_create("dump", 0));
  write_all(file.get(), {reinterpret_cast<const char*>(data), size}, "the input");
  sass::Disassembler disassembler(machine);
  fuzz::exercise_dump(fmt::format("/proc/self/fd/{}", file.get()), machine, disassembler);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  return warpsight::fuzz::mutate_in_place(data, size, max_size, seed);
}
