#pragma once

// One look at a GPU can't tell a hung kernel from a slow one. This compares several.

#include <chrono>
#include <cstdint>
#include <memory>

#include "debugger/model/report.hpp"

namespace warpsight {

namespace sass {
class Disassembler;
}

class ProgressWatch {
 public:
  // Call it at each interrupt, and let the program run in between. It keeps nothing of the snapshot. The finding counts
  // the latest samples that tell the same story: three of `stalled` confirm a hang. Launches that come and go beside
  // one that stays don't count as its progress.
  const ProgressFinding& observe(Snapshot& snapshot, sass::Disassembler& disassembler);
  const ProgressFinding& finding() const { return finding_; }

 private:
  struct Sample;
  std::shared_ptr<const Sample> last_;
  std::chrono::steady_clock::time_point since_;
  ProgressFinding finding_;
};

}  // namespace warpsight
