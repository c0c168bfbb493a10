#pragma once

// Every resident thread, and where it waits. It asks a live process only for the PCs of diverged lanes, and for the
// stacks of threads that are inside a call.

#include <map>
#include <span>
#include <vector>

#include "debugger/diagnosis/hangs/wait_site.hpp"

namespace warpsight::hangs {

// A PC and a stack, and what they mean.
struct Position {
  Address pc = 0;
  std::vector<Address> returns;
  PossibleSites where;
};

// Lanes of one warp that are at one position.
struct LaneGroup {
  const Warp* warp = nullptr;
  LaneMask lanes;
  const Position* position = nullptr;
  const WaitSite* site = nullptr;  // One of the position's two.
};

class Census {
 public:
  Census(Snapshot& snapshot, sass::Disassembler& disassembler);
  Census(const Census&) = delete;
  Census& operator=(const Census&) = delete;

  // By device, grid, block and thread.
  const std::vector<LaneGroup>& lane_groups() const { return lane_groups_; }
  // The same, block by block.
  const std::vector<std::span<const LaneGroup>>& blocks() const { return blocks_; }
  CodeMap& code(DeviceId device) { return reader(device).code; }

 private:
  struct Reader {
    Reader(Snapshot& snapshot, sass::Disassembler& disassembler, DeviceId device)
        : code(snapshot, disassembler, device) {}
    CodeMap code;
    Loops loops{code};
    std::map<std::tuple<Address, std::vector<Address>, bool>, Position> positions;
  };
  struct Lanes {
    const Warp* warp = nullptr;
    LaneMask lanes;
    Address pc = 0;
  };

  Reader& reader(DeviceId device);
  std::vector<Lanes> split_by_pc();
  void add_lane_groups(const std::vector<Lanes>& all);
  void add_lane_group(const Lanes& lanes, std::vector<Address> returns);

  Snapshot& snapshot_;
  sass::Disassembler& disassembler_;
  std::map<DeviceId, Reader> readers_;
  std::vector<LaneGroup> lane_groups_;
  std::vector<std::span<const LaneGroup>> blocks_;
};

}  // namespace warpsight::hangs
