#pragma once

// Starts a job with the library, and polls its processes cheaply.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "debugger/machine/machine.hpp"

namespace warpsight::history {

using Environment = std::vector<std::pair<std::string, std::string>>;

// Writes the library into the folder, and returns its path. Fails, with the cure, if it can't be loaded from there.
std::string place_library(Machine& machine, Scratch& folder);
// The variables to change so that a job's processes keep their histories in the folder. `present` gives the value that
// a variable has otherwise.
Environment library_environment(const std::string& library, const std::string& folder,
                                const std::function<std::string(const std::string&)>& present);
// Both of those, for a job that gets the machine's own environment. `preloaded` is its LD_PRELOAD.
Environment install_library(Machine& machine, Scratch& folder, const std::string& preloaded);
// The same under compute-sanitizer, which the library then tells where PyTorch's tensors lie.
Environment install_library_for_sanitizer(Machine& machine, Scratch& folder);

void remove_histories(Machine& machine, const std::string& folder);
// Where a running process keeps its history. Empty if it keeps none.
std::string folder_used_by(Machine& machine, int process);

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
  bool waits_at_exception = false;  // A kernel has faulted, and the driver waits for a debugger.
};

// Of each process that has made a CUDA call, ended ones too, by process id. It is one round trip.
std::vector<ProcessStatus> read_statuses(Machine& machine, const std::string& folder);

}  // namespace warpsight::history
