#pragma once

// Puts together what each host thread of a process did while it was watched, from /proc, Python's interpreter, the
// library and cuda-gdb. Any but the first may be missing.

#include <map>
#include <vector>

#include "debugger/history/history.hpp"
#include "debugger/session/python_frames.hpp"
#include "debugger/unattended/process_facts.hpp"

namespace warpsight {

// One reading of a process, made without a debugger.
struct HostSample {
  ProcessFacts facts;
  std::vector<PythonThread> python;
  std::optional<history::ProcessStatus> status;
};

using NativeStacks = std::map<int, std::vector<Frame>>;  // By thread.

// Those that can matter. The others' would cost reading the symbols of more libraries.
NativeStacks read_native_stacks(Session& session, const HostSample& sample, bool has_kernel);

// The main thread first, then the others that run the job's own code. `history` may be null.
std::vector<ThreadState> describe_threads(int pid, const HostSample& first, const HostSample& last,
                                          const NativeStacks& native, const history::History* history,
                                          Sources& sources);

std::optional<std::string> user_source_line(const HostStack& stack, Sources& sources);

}  // namespace warpsight
