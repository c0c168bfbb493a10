#pragma once

// cuda-gdb's own breakpoints. A change made through these sends no event, so list the breakpoints afterwards.

#include <string>
#include <vector>

#include "debugger/targets/link.hpp"

namespace warpsight::gdb {

struct NewBreakpoint {
  std::string location;
  std::string condition;
  bool temporary = false;
  bool enabled = true;
};

// It is pending if the location is not known yet.
BreakpointStatus insert_breakpoint(Link& link, const Context& context, const NewBreakpoint& wanted);
void delete_breakpoint(Link& link, int number);
void enable_breakpoint(Link& link, int number, bool enabled);
// With `force`, the condition may have names that gdb doesn't know yet.
void set_condition(Link& link, int number, const std::string& condition, bool force);
void set_ignore_count(Link& link, int number, int count);
// Commands that cuda-gdb runs itself at a hit.
void set_script(Link& link, int number, const std::vector<std::string>& lines);
std::vector<BreakpointStatus> list_breakpoints(Link& link);

// Whether cuda-gdb stops at the start of every kernel of the application.
void stop_on_launches(Link& link, bool stop);

// "faults.cu:19", with the file's name quoted if it must be.
std::string line_location(std::string_view file, std::int64_t line);

}  // namespace warpsight::gdb
