#pragma once

// cuda-gdb's breakpoints as the user should see them. The numbers are cuda-gdb's, so that commands that go through to
// it (ignore, commands, watch) mean the same ones.

#include <string_view>
#include <vector>

#include "debugger/model/breakpoint.hpp"
#include "mi_client/command.hpp"
#include "mi_client/record.hpp"

namespace warpsight {

// Whether warpsight decides on its hits, and cuda-gdb just stops at all of them.
bool is_ours_to_test(const BreakpointRequest& request);
mi::Command insertion(const BreakpointRequest& request);

class BreakpointTable {
 public:
  const std::vector<Breakpoint>& all() const { return breakpoints_; }
  Breakpoint* find(int number);
  // Fails if there is none.
  Breakpoint& at(int number);

  // From bkpt={…}. `loaded` says whether there is a process or a dump.
  Breakpoint& update(mi::Value description, bool loaded);
  Breakpoint& add(const BreakpointRequest& request, mi::Value description, bool loaded);
  void erase(int number);
  std::vector<Breakpoint> take_all();
  void replace_all(std::vector<Breakpoint> breakpoints) { breakpoints_ = std::move(breakpoints); }

  bool wants_launches() const;
  Breakpoint* launch_breakpoint_for(const std::string& kernel);
  // Whether any prints by itself: a dprintf, or one with commands.
  bool any_prints() const;

 private:
  std::vector<Breakpoint> breakpoints_;
};

}  // namespace warpsight
