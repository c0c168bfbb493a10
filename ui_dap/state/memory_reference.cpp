#include "ui_dap/state/memory_reference.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/arrays/syntax.hpp"
#include "debugger/model/report.hpp"
#include "debugger/session/values.hpp"

namespace warpsight::dap {

std::string to_string(const MemoryReference& reference) {
  return fmt::format("{}:{}:{}:{}", reference.thread.value_or(0), reference.frame,
                     reference.space ? name_of(*reference.space) : "", reference.expression);
}

MemoryReference parse_memory_reference(std::string_view text) {
  if (parse_unsigned(text)) return {.expression = std::string(text)};
  const auto parts = split(text, ':');
  const auto is_number = [](std::string_view part) { return parse_unsigned(part).value_or(~0ULL) <= INT32_MAX; };
  if (parts.size() < 4 || !is_number(parts[0]) || !is_number(parts[1]) || has_side_effects(text)) {
    fail("'{}' is neither an address nor a variable's memory reference.", text);
  }
  return {static_cast<int>(*parse_unsigned(parts[0])), static_cast<int>(*parse_unsigned(parts[1])),
          arrays::parse_memory_space(parts[2]), std::string(text.substr(parts[3].data() - text.data()))};
}

}  // namespace warpsight::dap
