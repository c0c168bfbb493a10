#include "ui_dap/state/variable_rows.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/model/folding.hpp"
#include "debugger/session/array_pages.hpp"
#include "debugger/session/values.hpp"
#include "ui_dap/state/memory_reference.hpp"
#include "ui_tty/views/value_views.hpp"

namespace warpsight::dap {
namespace {

constexpr std::uint64_t rows_in_range = 100;
constexpr std::uint64_t max_page_size = 10'000;

std::vector<Row> variable_rows(const FrameScope& scope, const std::vector<Variable>& variables) {
  std::vector<Row> rows;
  rows.reserve(variables.size());
  for (const auto& variable : variables) {
    // gdb's text gives the type of the outermost variable only.
    rows.emplace_back(variable_row(scope, variable)).type.clear();
  }
  return rows;
}

// An aggregate carries its children's values, which a write may have changed since.
Variable refreshed(const FrameScope& scope, const Variable& variable, std::uint64_t epoch) {
  if (scope.session->epoch() == epoch || variable.kind != Variable::Kind::aggregate) return variable;
  return parse_variable(variable.name, variable.expression, variable.type,
                        evaluate(*scope.session, scope.context, variable.expression));
}

std::string_view flag_for(Oddity oddity) {
  return oddity == Oddity::not_a_number ? "NaN" : (oddity == Oddity::infinite ? "infinite" : "the odd one out");
}

// Flagged lanes come first, since the view cuts a long line short.
std::string folded_line(std::vector<Fold> folds) {
  if (folds.size() == 1 && folds[0].last.empty()) return folded_value(folds[0]) + " in every lane";
  std::ranges::stable_partition(folds, [](const Fold& fold) { return fold.oddity != Oddity::none; });
  std::vector<std::string> parts;
  parts.reserve(folds.size());
  for (const auto& fold : folds) {
    parts.push_back(fmt::format("{}[{}] {}", fold.oddity == Oddity::none ? "" : "⚠ ",
                                describe_positions(fold.positions), folded_value(fold)));
  }
  return join(parts, "; ");
}

}  // namespace

RowLister paged(std::uint64_t length, const RowLister& elements) {
  const auto range = [elements](const auto& self, Page page) -> std::vector<Row> {
    if (page.count <= rows_in_range) return elements(page);
    std::uint64_t size = rows_in_range;
    while (page.count / size >= rows_in_range && page.count != size * rows_in_range) size *= rows_in_range;
    std::vector<Row> rows;
    for (std::uint64_t offset = 0; offset < page.count; offset += size) {
      const Page part{page.start + offset, std::min(size, page.count - offset)};
      rows.push_back({.name = fmt::format("[{}..{}]", part.start, part.start + part.count - 1),
                      .children = [self, part](Page) { return self(self, part); }});
    }
    return rows;
  };
  return [length, range, elements](Page page) {
    if (page.count > max_page_size) fail("A page may have at most {} elements.", with_commas(max_page_size));
    const auto start = std::min(page.start, length);
    if (page.count == 0) return range(range, {start, length - start});
    return elements({start, std::min(page.count, length - start)});
  };
}

Assigner assigner_for(const FrameScope& scope, const std::string& expression) {
  return [scope, expression](const std::string& value) { assign(*scope.session, scope.context, expression, value); };
}

Row variable_row(const FrameScope& scope, const Variable& variable) {
  Row row{.name = variable.name, .value = variable.value, .type = variable.type};
  if (!variable.is_remainder() && !variable.expression.empty()) {
    row.expression = variable.expression;
    // Repeated elements share a row, whose expression names only the first.
    if (!contains(variable.name, "..")) row.assign = assigner_for(scope, variable.expression);
  }
  const auto epoch = scope.session->epoch();
  const auto length = array_length(*scope.session, scope.context, variable);
  if (length) {
    row.indexed_children = *length;
    row.children = paged(*length, [scope, variable, epoch](Page page) {
      return variable_rows(scope, array_elements(*scope.session, scope.context, refreshed(scope, variable, epoch),
                                                 page.start, page.count));
    });
  } else if (variable.expandable()) {
    row.children = [scope, variable, epoch](Page) {
      return variable_rows(scope, expand(*scope.session, scope.context, refreshed(scope, variable, epoch)));
    };
  }
  if (length || variable.kind == Variable::Kind::pointer) {
    row.memory_reference = to_string(MemoryReference{scope.thread_id, scope.context.frame, {}, variable.expression});
  }
  return row;
}

Row expression_row(const FrameScope& scope, const std::string& text) {
  if (has_side_effects(text)) fail("This would change the program. Type it in the debug console instead.");
  std::string_view rest = text;
  if (take_word(rest) == "-lanes") return across_warp_row(scope, text, std::string(rest));
  return variable_row(scope, evaluate_variable(*scope.session, scope.context, text));
}

Row across_warp_row(const FrameScope& scope, const std::string& name, const std::string& expression) {
  if (!std::holds_alternative<GpuFocus>(scope.context.focus)) fail("This is a host thread, which has no lanes.");
  const auto values = evaluate_in_warp(*scope.session, scope.context, expression);
  if (!values.empty() && std::ranges::all_of(values, &ThreadValue::failed)) throw Error(values.front().value);
  std::vector<NumberedValue> numbered;
  numbered.reserve(values.size());
  for (const auto& each : values) numbered.push_back({number(each.thread.lane), each.value, each.failed});
  const auto lanes = [values, oddities = find_oddities(numbered)](Page) {
    std::vector<Row> rows;
    for (std::size_t at = 0; at < values.size(); ++at) {
      const auto& lane = values[at];
      auto text = lane.failed ? fmt::format("<error: {}>", lane.value) : lane.value;
      if (oddities[at] != Oddity::none) text += fmt::format("  ⚠ {}", flag_for(oddities[at]));
      rows.push_back({.name = fmt::format("lane {}{}", number(lane.thread.lane), lane.active ? "" : " (diverged)"),
                      .value = std::move(text),
                      .type = "thread " + to_string(lane.thread.thread)});
    }
    return rows;
  };
  return {.name = name,
          .value = folded_line(fold_values(numbered)),
          .expression = "-lanes " + expression,
          .children = lanes};
}

std::int64_t VariableTable::add(RowLister lister, bool is_indexed) {
  return parents_.add({std::move(lister), is_indexed});
}

Json VariableTable::describe(Row row) {
  Json variable{{"name", row.name},
                {"value", row.value},
                {"variablesReference", row.children ? add(std::move(row.children), row.indexed_children > 0) : 0}};
  if (!row.type.empty()) variable["type"] = row.type;
  if (!row.expression.empty()) variable["evaluateName"] = row.expression;
  if (!row.memory_reference.empty()) variable["memoryReference"] = row.memory_reference;
  if (row.indexed_children > 0) variable["indexedVariables"] = std::min<std::uint64_t>(row.indexed_children, INT32_MAX);
  if (!row.assign) variable["presentationHint"]["attributes"] = {"readOnly"};
  return variable;
}

Json VariableTable::children(std::int64_t parent_id, Page page, std::string_view filter) {
  const auto parent = parents_.at(parent_id);
  auto variables = Json::array();
  if (filter == (parent->is_indexed ? "named" : "indexed")) return variables;
  auto rows = parent->lister(parent->is_indexed ? page : Page{});
  if (!parent->is_indexed) {
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(std::min(page.start, rows.size())));
    if (page.count > 0 && page.count < rows.size()) rows.resize(page.count);
  }
  for (auto& row : rows) {
    if (parent->is_indexed) parent->pages[row.name] = page;
    variables.push_back(describe(std::move(row)));
  }
  return variables;
}

Json VariableTable::assign(std::int64_t parent_id, const std::string& name, const std::string& value) {
  const auto parent = parents_.at(parent_id);
  const auto current_row = [&] {
    for (auto& row : parent->lister(parent->pages[name])) {
      if (row.name == name) return row;
    }
    fail("There is no variable '{}' here.", name);
  };
  const auto row = current_row();
  if (!row.assign) fail("'{}' can't be changed here.", name);
  row.assign(value);
  return describe(current_row());
}

Json as_result(Json variable, const std::string& value_field) {
  variable[value_field] = Json(variable["value"]);
  for (const auto* const field : {"name", "evaluateName", "presentationHint", "value"}) {
    if (field != value_field) variable.erase(field);
  }
  return variable;
}

}  // namespace warpsight::dap
