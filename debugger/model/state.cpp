#include "debugger/model/state.hpp"

#include <array>

namespace warpsight {

std::string_view name_of(StopKind kind) {
  static constexpr auto names =
      std::to_array<std::string_view>({"breakpoint", "launch", "watchpoint", "step", "trap", "assert", "fault",
                                       "interrupt", "signal", "api_error", "opened"});
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace warpsight
