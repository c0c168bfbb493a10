#pragma once

#include <optional>

#include "debugger/binary/cubin.hpp"

namespace warpsight::sass {

// What __cluster_dims__ gave the kernel. A cluster that is set at the launch is in no cubin.
std::optional<Extent> compiled_cluster(const Cubin& cubin, const Symbol& kernel);

}  // namespace warpsight::sass
