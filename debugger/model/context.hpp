#pragma once

#include "debugger/model/focus.hpp"

namespace warpsight {

// The thread and the frame that a query is about.
struct Context {
  Focus focus;  // NoFocus means that any thread will do.
  int frame = 0;

  auto operator<=>(const Context&) const = default;
};

}  // namespace warpsight
