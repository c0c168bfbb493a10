#pragma once

// Turns loaded code into functions, by running nvdisasm on the Machine. nvdisasm takes most of a second to start, so
// what it prints is kept on disk by the code's content, load addresses aside, and in memory. It is given bare code, not
// the cubin: it refuses many relocated cubins, and would read all of a huge one for the sake of one function.

#include <memory>
#include <span>
#include <vector>

#include "debugger/machine/machine.hpp"
#include "debugger/model/snapshot.hpp"
#include "debugger/sass/function.hpp"

namespace warpsight::sass {

class ListingStore;

class Disassembler {
 public:
  // A recording must hold nvdisasm's output, so whoever records or replays one does without the disk.
  enum class DiskCache { use, bypass };

  explicit Disassembler(std::shared_ptr<Machine> machine, DiskCache cache = DiskCache::use);
  ~Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  // It is looked in before the disk, and is given each new listing.
  void use_store(std::shared_ptr<ListingStore> store);

  // Starts what function_at would wait for, and returns at once. It keeps no view of the image.
  void prepare(const CodeImage& image, Address pc);

  // Null if no function of the image holds `pc`. Without nvdisasm the function still has its symbol: see `missing`.
  // The result does not refer to the image.
  std::shared_ptr<const Function> function_at(const CodeImage& image, Address pc);
  std::shared_ptr<const Function> function_at(Snapshot& snapshot, DeviceId device, Address pc);
  // For a cubin that need not be loaded. Its addresses are then offsets in the function's section.
  std::shared_ptr<const Function> function(const Cubin& cubin, const Symbol& symbol);

  // The stack of a thread that is at `pc`, innermost first, with inlined calls. `return_addresses` are the Snapshot's.
  // A place whose code is unknown gives a frame with a PC alone. This never waits for nvdisasm.
  std::vector<Frame> stack(Snapshot& snapshot, DeviceId device, Address pc,
                           std::span<const Address> return_addresses = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsight::sass
