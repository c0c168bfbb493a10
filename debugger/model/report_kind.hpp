#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace warpsight {

enum class ReportKind {
  // Exceptions that the hardware or the driver raises.
  illegal_address,
  stack_overflow,
  hardware_stack_overflow,
  illegal_instruction,
  out_of_range,
  misaligned_address,
  invalid_address_space,
  invalid_pc,
  assertion,
  syscall_error,
  nonmigratable_atomic,
  invalid_atomic,
  cluster_out_of_range,
  cluster_block_not_present,
  stack_canary,
  tensor_memory_access,
  tensor_memory_leak,
  driver_too_old,
  misaligned_pc,
  pc_overflow,
  misaligned_register,
  register_out_of_range,
  invalid_constant_address,
  mbarrier_arrival,
  cluster_poison,
  unknown_exception,

  trap,
  breakpoint,
  kernel_error,  // A kernel died, and nothing tells how.
  race,
  nan,
  hang,
  running,
  idle,
};

// The name in JSON, scenarios and recordings: "illegal_address", "assert".
std::string_view name_of(ReportKind kind);
std::optional<ReportKind> parse_report_kind(std::string_view name);
std::vector<std::string_view> report_kind_names();

}  // namespace warpsight
