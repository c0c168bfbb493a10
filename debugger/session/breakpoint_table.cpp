#include "debugger/session/breakpoint_table.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/dialect.hpp"

namespace warpsight {
namespace {

// cuda-gdb stops on launches by a setting. A breakpoint that never resolves gives each pattern a number.
constexpr std::string_view launch_placeholder = "warpsight_kernel_launch";

// A kernel's breakpoint is first put on its host stub, disabled and at a wrong line; then at an offset in a cubin that
// is not loaded yet, in a wrong function; then it is pending; and only then right (13.0, hello.mi).
bool is_real_place(mi::Value location, bool is_one_of_many, bool loaded) {
  constexpr Address lowest_load_address = 0x400000;
  const auto address = location["addr"].number();
  const bool on_host_stub = is_one_of_many && location["enabled"].text() != "y";
  return address && !on_host_stub && (!loaded || *address >= lowest_load_address);
}

std::vector<Frame> real_places(mi::Value description, bool loaded) {
  std::vector<Frame> places;
  if (is_real_place(description, false, loaded)) places.push_back(dialect::frame(description));
  for (const auto location : description["locations"]) {
    if (is_real_place(location, true, loaded)) places.push_back(dialect::frame(location));
  }
  return places;
}

}  // namespace

bool is_ours_to_test(const BreakpointRequest& request) {
  return request.kind == BreakpointRequest::Kind::launch || request.block || request.thread;
}

mi::Command insertion(const BreakpointRequest& request) {
  mi::Command command(fmt::format("-break-insert -f{}{}", request.enabled ? "" : " -d",
                                  request.temporary && !is_ours_to_test(request) ? " -t" : ""));
  if (!request.condition.empty() && !is_ours_to_test(request)) command.add("-c").add(request.condition);
  return command.add("--").add(request.kind == BreakpointRequest::Kind::launch ? launch_placeholder : request.location);
}

Breakpoint* BreakpointTable::find(int number) {
  const auto found = std::ranges::find(breakpoints_, number, &Breakpoint::number);
  return found != breakpoints_.end() ? &*found : nullptr;
}

Breakpoint& BreakpointTable::at(int number) {
  if (auto* const breakpoint = find(number)) return *breakpoint;
  fail("No breakpoint number {}. 'info breakpoints' lists them.", number);
}

Breakpoint& BreakpointTable::update(mi::Value description, bool loaded) {
  const int number = dialect::id_of<int>(description["number"]);
  auto* breakpoint = find(number);
  if (breakpoint == nullptr) {
    breakpoint = &breakpoints_.emplace_back(Breakpoint{.number = number, .type = description["type"].string()});
    breakpoint->request.kind =
        breakpoint->type == "breakpoint" ? BreakpointRequest::Kind::code : BreakpointRequest::Kind::other;
    breakpoint->request.location = description[description["what"] ? "what" : "original-location"].string();
  }
  breakpoint->request.enabled = description["enabled"].text() == "y";
  breakpoint->places = real_places(description, loaded);
  breakpoint->was_placed |= loaded && !breakpoint->places.empty();
  breakpoint->ignore_count = dialect::id_of<int>(description["ignore"]);
  breakpoint->commands.clear();
  for (const auto line : description["script"]) breakpoint->commands.push_back(line.string());
  if (!is_ours_to_test(breakpoint->request)) {
    breakpoint->request.condition = description["cond"].string();
    breakpoint->request.temporary = description["disp"].text() == "del";
    breakpoint->hits = dialect::id_of<int>(description["times"]);
  }
  return *breakpoint;
}

Breakpoint& BreakpointTable::add(const BreakpointRequest& request, mi::Value description, bool loaded) {
  auto& breakpoint = update(description, loaded);
  breakpoint.request = request;
  return breakpoint;
}

void BreakpointTable::erase(int number) {
  std::erase_if(breakpoints_, [&](const auto& breakpoint) { return breakpoint.number == number; });
}

std::vector<Breakpoint> BreakpointTable::take_all() { return std::exchange(breakpoints_, {}); }

bool BreakpointTable::wants_launches() const {
  return std::ranges::any_of(breakpoints_, [](const auto& one) {
    return one.request.kind == BreakpointRequest::Kind::launch && one.request.enabled;
  });
}

Breakpoint* BreakpointTable::launch_breakpoint_for(const std::string& kernel) {
  // "at::native::fill<float>" answers to that, to "at::native::fill" and to "fill".
  const auto untemplated = kernel.substr(0, kernel.find('<'));
  const auto unqualified = untemplated.substr(untemplated.rfind(':') + 1);
  for (auto& breakpoint : breakpoints_) {
    const auto& request = breakpoint.request;
    if (request.kind != BreakpointRequest::Kind::launch || !request.enabled) continue;
    for (const auto& name : {kernel, untemplated, unqualified}) {
      if (request.location.empty() || fnmatch(request.location.c_str(), name.c_str(), 0) == 0) return &breakpoint;
    }
  }
  return nullptr;
}

bool BreakpointTable::any_prints() const {
  return std::ranges::any_of(breakpoints_, [](const auto& breakpoint) { return !breakpoint.commands.empty(); });
}

}  // namespace warpsight
