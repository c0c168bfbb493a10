#include "debugger/session/array_pages.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

bool has_one_child_for_each_element(const Variable& array) {
  return std::ranges::none_of(array.children, [](const Variable& child) { return contains(child.name, ".."); });
}

}  // namespace

std::optional<std::uint64_t> array_length(Session& session, const Context& context, const Variable& variable) {
  if (!variable.is_array()) return std::nullopt;
  if (has_one_child_for_each_element(variable)) return variable.children.size();
  try {
    return parse_unsigned(evaluate(session, context, fmt::format("sizeof({0})/sizeof(({0})[0])", variable.expression)));
  } catch (const Error&) {
    return std::nullopt;  // A recording has only the printed text.
  }
}

std::vector<Variable> array_elements(Session& session, const Context& context, const Variable& array,
                                     std::uint64_t first, std::uint64_t count) {
  if (has_one_child_for_each_element(array) && first + count <= array.children.size()) {
    const auto start = array.children.begin() + static_cast<std::ptrdiff_t>(first);
    return {start, start + static_cast<std::ptrdiff_t>(count)};
  }
  // The first child's expression has the brackets that an index needs.
  const auto& of_first = array.children.front().expression;
  const auto operand = of_first.substr(0, of_first.rfind('['));
  Tasks tasks;
  std::vector<Future<Variable>> pending;
  for (auto index = first; index < first + count; ++index) {
    pending.push_back(tasks.spawn([&, index] {
      const auto name = fmt::format("[{}]", index);
      try {
        return parse_variable(name, operand + name, array.type, evaluate(session, context, operand + name));
      } catch (const Error& error) {
        return Variable{.name = name, .value = fmt::format("<error: {}>", error.what())};
      }
    }));
  }
  std::vector<Variable> elements;
  elements.reserve(pending.size());
  for (const auto& element : pending) elements.push_back(element.get());
  return elements;
}

}  // namespace warpsight
