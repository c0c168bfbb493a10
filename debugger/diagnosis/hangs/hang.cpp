#include "debugger/diagnosis/hangs/hang.hpp"

#include "base/text.hpp"

namespace warpsight {

Report diagnose_hang(Snapshot& snapshot, sass::Disassembler& /*disassembler*/, const ProgressFinding& /*progress*/) {
  if (snapshot.warps().empty()) return {.kind = "idle", .title = "Idle", .verdict = "no kernel is running on the GPU"};
  return {.kind = "hang", .title = "Hang", .verdict = counted(snapshot.warps().size(), "warp") + " are resident"};
}

}  // namespace warpsight
