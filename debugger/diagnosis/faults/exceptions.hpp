#pragma once

#include <cstdint>
#include <string_view>

#include "debugger/model/report_kind.hpp"

namespace warpsight::faults {

// What an exception is about, which decides how it is looked into.
enum class Subject { address, alignment, code, stack, assertion, other };

struct Exception {
  std::uint32_t code = 0;
  ReportKind kind = ReportKind::unknown_exception;
  std::string_view title;  // "Illegal address"
  Subject subject = Subject::other;
  std::string_view action;  // Follows "a thread of block (1,0,0) ".
  std::string_view next_step;
  bool names_lanes = false;  // The hardware marks the guilty lanes alone.
};

// Any code gets one.
const Exception& exception_of(std::uint32_t code);

// Whether the memory management unit raised it. A load that it refuses leaves zeros, and holds the warp at their use.
bool is_page_fault(std::uint32_t code);

}  // namespace warpsight::faults
