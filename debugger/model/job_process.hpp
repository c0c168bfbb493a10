#pragma once

// Where the processes of a job were, on the host and on the GPU, while it seemed to hang.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debugger/model/job_facts.hpp"

namespace warpsight {

// What a host thread did while it was watched. Only in the last two is it known to be unable to go on by itself.
enum class Activity {
  unknown,
  running,
  sleeping,             // In a wait with a time limit.
  transferring,         // Waiting for a file or the network.
  waiting_for_thread,   // With no time limit, and for one of its own process.
  waiting_for_process,  // With no time limit, and for one on its machine.
};

struct ThreadState {
  int id = 0;  // As the kernel numbers it.
  HostStack stack;
  std::optional<std::string> source_line;  // Of the user's own frame.
  Activity activity = Activity::unknown;
  std::string cuda_call;                // The one that it was in throughout: "cuStreamSynchronize".
  std::optional<std::uint32_t> stream;  // Of that call.
  bool in_callback = false;             // It is the driver's thread, and runs a host function for a stream.
  bool holds_gil = false;
  bool waits_for_gil = false;

  bool is_blocked() const {
    return activity == Activity::waiting_for_thread || activity == Activity::waiting_for_process;
  }
};

enum class WorkKind { kernel, copy, host_function, event_wait, value_wait };

// Something on a stream that is not known to have finished.
struct QueuedWork {
  WorkKind kind = WorkKind::kernel;
  std::string kernel;
  std::uint32_t stream = 0;
  HostStack queued_at;
  bool first_launch = false;        // Of this kernel in the process, so its code may not be loaded yet.
  bool in_launch_call = false;      // The call that launches it has not returned.
  bool gets_polled_memory = false;  // One of its parameters points at the word that the running kernel polls.
};

// A kernel that is on the GPU.
struct RunningKernel {
  std::string name;
  HostStack launched_at;
  std::optional<std::string> source_line;  // Of the user's own frame.
  std::optional<std::uint32_t> stream;
  bool stayed = false;   // The same launch was there in every sample.
  bool stalled = false;  // None of its threads got past its wait.
};

struct JobProcess {
  std::string host;
  std::string job;  // What its launcher gave all the job's ranks, on every machine. May be empty.
  int pid = 0;
  int parent = 0;
  std::optional<int> rank;
  std::optional<int> world_size;
  bool is_helper = false;  // It works for the others, as a DataLoader's worker does.
  bool has_exited = false;
  bool is_advancing = false;  // It finished GPU work or CUDA calls while it was watched.
  double seconds_still = 0;   // For how long it is known to have done neither.

  bool gpu_examined = false;  // Otherwise the lack of a kernel proves nothing.
  std::optional<RunningKernel> kernel;
  std::vector<ThreadState> threads;  // The main thread, and the others that run the job's code.
  std::vector<QueuedWork> queued;    // Oldest first, and only what came after the running kernel.
  bool loads_lazily = true;          // False with CUDA_MODULE_LOADING=EAGER.

  bool suspect = false;  // The diagnosis sets it.
};

}  // namespace warpsight
