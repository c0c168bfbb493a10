#include "debugger/session/breakpoint_table.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace warpsight {

bool is_filtered(const BreakpointRequest& request) {
  return request.kind == BreakpointRequest::Kind::launch || request.block || request.thread || request.watches_gpu;
}

bool matches_kernel(const std::string& pattern, const std::string& kernel) {
  // "at::native::fill<float>" answers to that, to "at::native::fill" and to "fill".
  const auto untemplated = kernel.substr(0, kernel.find('<'));
  const std::vector names{kernel, untemplated, untemplated.substr(untemplated.rfind(':') + 1)};
  return pattern.empty() ||
         std::ranges::any_of(names, [&](const auto& name) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; });
}

gdb::NewBreakpoint insertion(const BreakpointRequest& request) {
  // cuda-gdb stops on launches by a setting. A breakpoint that never resolves gives each pattern a number.
  if (request.kind == BreakpointRequest::Kind::launch || request.watches_gpu)
    return {.location = "warpsight_kernel_launch", .enabled = request.enabled};
  if (is_filtered(request)) return {.location = request.location, .enabled = request.enabled};
  return {request.location, request.condition, request.temporary, request.enabled};
}

Breakpoint* BreakpointTable::find(int number) {
  const auto found = std::ranges::find(breakpoints_, number, &Breakpoint::number);
  return found != breakpoints_.end() ? &*found : nullptr;
}

Breakpoint& BreakpointTable::at(int number) {
  if (auto* const breakpoint = find(number)) return *breakpoint;
  fail("No breakpoint number {}. 'info breakpoints' lists them.", number);
}

Breakpoint& BreakpointTable::update(const gdb::BreakpointStatus& status, bool loaded) {
  auto* breakpoint = find(status.number);
  if (breakpoint == nullptr) {
    breakpoint = &breakpoints_.emplace_back(Breakpoint{.number = status.number, .type = status.type});
    breakpoint->request.kind =
        status.type == "breakpoint" ? BreakpointRequest::Kind::code : BreakpointRequest::Kind::other;
    breakpoint->request.location = status.location;
  }
  breakpoint->request.enabled = status.enabled;
  breakpoint->places = status.places;
  breakpoint->was_placed |= loaded && !breakpoint->places.empty();
  if (gdb_scripts_.erase(status.number) > 0 || !status.script.empty()) breakpoint->commands = status.script;
  if (!status.script.empty()) gdb_scripts_.insert(status.number);
  // cuda-gdb 13.0 doesn't report the condition of a pending breakpoint.
  if (!is_filtered(breakpoint->request) && (!status.condition.empty() || !status.places.empty()))
    breakpoint->request.condition = status.condition;
  if (!is_counted_here(*breakpoint)) {
    breakpoint->request.temporary = status.temporary;
    breakpoint->hits = status.hits;
    breakpoint->ignore_count = status.ignore_count;
  }
  return *breakpoint;
}

bool BreakpointTable::is_counted_here(const Breakpoint& breakpoint) const {
  return is_filtered(breakpoint.request) || counted_here_.contains(breakpoint.number);
}

Breakpoint& BreakpointTable::add(const BreakpointRequest& request, const gdb::BreakpointStatus& status, bool loaded) {
  auto& breakpoint = update(status, loaded);
  breakpoint.request = request;
  if (request.watches_gpu) breakpoint.type = "GPU watchpoint";
  return breakpoint;
}

void BreakpointTable::erase(int number) {
  std::erase_if(breakpoints_, [&](const auto& breakpoint) { return breakpoint.number == number; });
  gdb_scripts_.erase(number);
  counted_here_.erase(number);
}

std::vector<Breakpoint> BreakpointTable::take_all() {
  gdb_scripts_.clear();
  counted_here_.clear();
  return std::exchange(breakpoints_, {});
}

namespace {

bool stops_at_every_match(const Breakpoint& breakpoint) {
  const auto& request = breakpoint.request;
  return request.kind == BreakpointRequest::Kind::launch && request.enabled && !request.counts_launches();
}

}  // namespace

bool BreakpointTable::wants_launches() const { return std::ranges::any_of(breakpoints_, stops_at_every_match); }

std::vector<int> BreakpointTable::launch_breakpoints_for(const std::string& kernel) const {
  std::vector<int> numbers;
  for (const auto& breakpoint : breakpoints_) {
    if (stops_at_every_match(breakpoint) && matches_kernel(breakpoint.request.location, kernel))
      numbers.push_back(breakpoint.number);
  }
  return numbers;
}

}  // namespace warpsight
