#pragma once

// cuda-gdb's breakpoints as the user should see them. The numbers are cuda-gdb's, so that commands that go through to
// it, such as `clear` or `enable once`, mean the same ones.

#include <set>
#include <string>
#include <vector>

#include "debugger/model/breakpoint.hpp"
#include "debugger/targets/breakpoints.hpp"

namespace warpsight {

// Whether it names a block, a thread or a launch. cuda-gdb then stops at every hit, and warpsight tests the condition
// and keeps the counts.
bool is_filtered(const BreakpointRequest& request);
// Whether a launch breakpoint's pattern takes the kernel, whose name has no parameters.
bool matches_kernel(const std::string& pattern, const std::string& kernel);
// What cuda-gdb is asked for.
gdb::NewBreakpoint insertion(const BreakpointRequest& request);

class BreakpointTable {
 public:
  const std::vector<Breakpoint>& all() const { return breakpoints_; }
  Breakpoint* find(int number);
  // Fails if there is none.
  Breakpoint& at(int number);

  // `loaded` says whether there is a process or a dump.
  Breakpoint& update(const gdb::BreakpointStatus& status, bool loaded);
  Breakpoint& add(const BreakpointRequest& request, const gdb::BreakpointStatus& status, bool loaded);
  void erase(int number);
  std::vector<Breakpoint> take_all();
  void replace_all(std::vector<Breakpoint> breakpoints) { breakpoints_ = std::move(breakpoints); }

  // These two are about the launch breakpoints that stop at every match.
  bool wants_launches() const;
  // The enabled launch breakpoints whose patterns match.
  std::vector<int> launch_breakpoints_for(const std::string& kernel) const;

  // Whether warpsight counts its hits, and deletes it if it is temporary, since cuda-gdb also stops there for hits that
  // are not the user's: a filtered breakpoint, or one for GPU code that cuda-gdb has put in the host's code too.
  bool is_counted_here(const Breakpoint& breakpoint) const;
  void count_here(int number) { counted_here_.insert(number); }

  // Whether cuda-gdb runs commands of its own at a hit, as it does for a dprintf.
  bool has_gdb_script(int number) const { return gdb_scripts_.contains(number); }
  bool any_has_gdb_script() const { return !gdb_scripts_.empty(); }

 private:
  std::vector<Breakpoint> breakpoints_;
  std::set<int> gdb_scripts_;
  std::set<int> counted_here_;
};

}  // namespace warpsight
