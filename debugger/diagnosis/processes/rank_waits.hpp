#pragma once

#include <optional>
#include <vector>

#include "debugger/model/report.hpp"

namespace warpsight::processes {

// Which ranks wait in a collective, and for whom. Empty if none does.
std::optional<Report> diagnose_rank_waits(std::vector<JobProcess> job);

}  // namespace warpsight::processes
