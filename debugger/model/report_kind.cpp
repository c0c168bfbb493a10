#include "debugger/model/report_kind.hpp"

#include <algorithm>
#include <array>

namespace warpsight {
namespace {

struct NamedKind {
  ReportKind kind;
  std::string_view name;
};

constexpr auto named_kinds = std::to_array<NamedKind>({
    {ReportKind::illegal_address, "illegal_address"},
    {ReportKind::stack_overflow, "stack_overflow"},
    {ReportKind::hardware_stack_overflow, "hardware_stack_overflow"},
    {ReportKind::illegal_instruction, "illegal_instruction"},
    {ReportKind::out_of_range, "out_of_range"},
    {ReportKind::misaligned_address, "misaligned_address"},
    {ReportKind::invalid_address_space, "invalid_address_space"},
    {ReportKind::invalid_pc, "invalid_pc"},
    {ReportKind::assertion, "assert"},
    {ReportKind::syscall_error, "syscall_error"},
    {ReportKind::nonmigratable_atomic, "nonmigratable_atomic"},
    {ReportKind::invalid_atomic, "invalid_atomic"},
    {ReportKind::cluster_out_of_range, "cluster_out_of_range"},
    {ReportKind::cluster_block_not_present, "cluster_block_not_present"},
    {ReportKind::stack_canary, "stack_canary"},
    {ReportKind::tensor_memory_access, "tensor_memory_access"},
    {ReportKind::tensor_memory_leak, "tensor_memory_leak"},
    {ReportKind::driver_too_old, "driver_too_old"},
    {ReportKind::misaligned_pc, "misaligned_pc"},
    {ReportKind::pc_overflow, "pc_overflow"},
    {ReportKind::misaligned_register, "misaligned_register"},
    {ReportKind::register_out_of_range, "register_out_of_range"},
    {ReportKind::invalid_constant_address, "invalid_constant_address"},
    {ReportKind::mbarrier_arrival, "mbarrier_arrival"},
    {ReportKind::cluster_poison, "cluster_poison"},
    {ReportKind::unknown_exception, "unknown_exception"},
    {ReportKind::trap, "trap"},
    {ReportKind::breakpoint, "breakpoint"},
    {ReportKind::kernel_error, "kernel_error"},
    {ReportKind::race, "race"},
    {ReportKind::nan, "nan"},
    {ReportKind::hang, "hang"},
    {ReportKind::running, "running"},
    {ReportKind::idle, "idle"},
});
static_assert(named_kinds.size() == static_cast<std::size_t>(ReportKind::idle) + 1, "Every kind needs a name.");

}  // namespace

std::string_view name_of(ReportKind kind) { return std::ranges::find(named_kinds, kind, &NamedKind::kind)->name; }

std::optional<ReportKind> parse_report_kind(std::string_view name) {
  const auto* const found = std::ranges::find(named_kinds, name, &NamedKind::name);
  return found == named_kinds.end() ? std::nullopt : std::optional(found->kind);
}

std::vector<std::string_view> report_kind_names() {
  std::vector<std::string_view> names;
  for (const auto& named : named_kinds) names.push_back(named.name);
  return names;
}

}  // namespace warpsight
