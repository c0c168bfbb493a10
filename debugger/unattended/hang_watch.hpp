#pragma once

#include <map>
#include <string>

#include "debugger/unattended/job.hpp"
#include "debugger/unattended/run.hpp"

namespace warpsight {

// Returns once the job has exited, with nothing, or once hangs are confirmed, with their reports by process. The dump
// of each is at `dump_prefix` followed by its number.
std::map<int, Report> watch_for_hangs(Job& job, const RunRequest& request, const std::string& dump_prefix);

}  // namespace warpsight
