#include "debugger/diagnosis/progress.hpp"

namespace warpsight {

// Samples are only counted so far, so progress stays unknown.
const ProgressFinding& ProgressWatch::observe(Snapshot& /*snapshot*/, sass::Disassembler& /*disassembler*/) {
  ++finding_.samples;
  return finding_;
}

}  // namespace warpsight
