#pragma once

// What one process of a job is waiting for, and the words for it.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/model/job_process.hpp"

namespace warpsight::processes {

// Whether it is one of NCCL's or NVSHMEM's, which end only once other ranks have launched theirs.
bool is_collective_kernel(std::string_view kernel);

// An operation that all ranks of a group must call.
struct Collective {
  std::string name;  // "all-reduce"
  HostStack called_at;
};

// The one that the process waits in, on the GPU or on the host.
std::optional<Collective> collective_of(const JobProcess& process);

// The thread that tells most of where the process is: the main thread, unless that only waits for one in a CUDA call.
const ThreadState* leading_thread(const JobProcess& process);

// Why the process may yet go on by itself, as a clause: "its main thread sleeps". Empty if it can't.
std::optional<std::string> reason_to_expect_progress(const JobProcess& process);

// Whether one of its threads waits for another process, such as a DataLoader's worker.
bool waits_for_helpers(const JobProcess& process);

// Processes that are at the same places, in the order given.
std::vector<std::vector<const JobProcess*>> group_by_place(const std::vector<JobProcess>& processes);

// "ranks 0 and 2", "rank 1", "processes 812 and 813"
std::string name_processes(const std::vector<const JobProcess*>& processes);
// "the main thread", "the driver's callback thread", "thread 812"
std::string name_thread(const JobProcess& process, const ThreadState& thread);
// "waits in cuStreamSynchronize for stream 1, and holds the GIL"
std::string describe_activity(const ThreadState& thread);
// " at train.py:19", " in worker", or nothing.
std::string at_place(const HostStack& stack);

std::string capitalised(std::string sentence);

}  // namespace warpsight::processes
