#include "debugger/diagnosis/faults/fault.hpp"

namespace warpsight {

std::optional<Report> diagnose_fault(Snapshot& snapshot, sass::Disassembler& /*disassembler*/) {
  if (snapshot.faults().empty()) return std::nullopt;
  const auto& fault = snapshot.faults().front();
  return Report{.kind = "exception", .title = "Exception", .pc = fault.pc, .exception_code = fault.code};
}

}  // namespace warpsight
