#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace warpsight::sass {

// The largest sets of nodes that can all reach each other, among the sorted `members`. A node alone counts only if it
// leads to itself. The sets are sorted, and so is their list.
std::vector<std::vector<std::size_t>> find_cycles(
    const std::vector<std::size_t>& members, const std::function<std::vector<std::size_t>(std::size_t)>& successors);

}  // namespace warpsight::sass
