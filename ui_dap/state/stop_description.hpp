#pragma once

// A stop in the protocol's terms.

#include <string>

#include "debugger/model/state.hpp"

namespace warpsight::dap {

struct StopDescription {
  std::string reason;  // That of the stopped event.
  std::string title;   // A few words: "Illegal address".
  // The rest is set for an exception only.
  std::string id;
  std::string summary;
  std::string details;
};

// A fault, a trap, a failed assert, a hang, a signal and a failed CUDA call are exceptions.
StopDescription describe_stop(const Stop& stop);
// The same, unless `shown` is another thread than the one that stopped the program.
StopDescription describe_stop(const Stop& stop, const Focus& shown);

}  // namespace warpsight::dap
