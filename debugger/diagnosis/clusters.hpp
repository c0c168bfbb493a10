#pragma once

// Many ranks of one job tend to die of one cause. This finds the causes.

#include <string>
#include <vector>

#include "debugger/model/report.hpp"

namespace warpsight {

struct Cluster {
  std::string signature;
  std::vector<std::size_t> reports;  // Indexes, in the order given.
};

// "illegal_address wild_read faults.cu:39". Threads and addresses, which differ between runs, are no part of it.
std::string signature_of(const Report& report);

// The largest first.
std::vector<Cluster> cluster_reports(const std::vector<Report>& reports);

}  // namespace warpsight
