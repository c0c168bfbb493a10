#pragma once

// Starts a job with the library, and polls its processes cheaply.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "debugger/machine/machine.hpp"

namespace warpsight::history {

// Writes the library into the folder, and returns the variables to start the job with. Its processes then keep their
// histories in that folder. `preloaded` is the LD_PRELOAD that the job would have had.
// Fails, with the cure, if the library can't be loaded from there.
std::vector<std::pair<std::string, std::string>> install_library(Machine& machine, Scratch& folder,
                                                                 const std::string& preloaded);

struct CallInProgress {
  int thread = 0;
  std::uint64_t serial = 0;  // Differs between any two calls of the thread.
  std::string name;          // "cuStreamSynchronize"
  std::optional<std::uint32_t> stream;
};

// After such an error, the context is of no more use.
struct StickyError {
  int code = 0;      // A CUresult: 700 for an illegal address.
  std::string call;  // The first that returned it.
};

struct ProcessStatus {
  int process = 0;
  std::optional<int> rank;  // From RANK, or the like of MPI and Slurm.
  std::optional<int> world_size;
  bool has_context = false;
  std::uint64_t launches = 0;
  std::uint64_t progress = 0;  // The calls that have returned, but for those that only poll.
  std::vector<CallInProgress> calls;
  std::optional<StickyError> error;
  std::string subscriber;  // "CUPTI" or "the Sanitizer API", once the job has used one. They turn catching off.
  bool waits_at_exception = false;
};

// Of each process that has made a CUDA call, ended ones too, by process id. It is one round trip.
std::vector<ProcessStatus> read_statuses(Machine& machine, const std::string& folder);

}  // namespace warpsight::history
