#pragma once

#include <cstdint>

#include "agent/driver.hpp"

namespace warpsight::agent {

bool is_any_capture_open();

struct Graph {
  std::uint32_t number;
  std::uint32_t kernels;
};

// These need the lock. A graph that is seen for the first time gets the next number.
Graph& graph_of_capture(std::uint64_t capture);
Graph& graph_of_handle(Handle graph);

}  // namespace warpsight::agent
