#include "debugger/history/inductor.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "debugger/history/source_words.hpp"

namespace warpsight::history {
namespace {

using Words = std::vector<std::string_view>;
using Definitions = std::map<std::string_view, std::string_view>;

// Empty if `start` is not there.
std::string_view between(std::string_view text, std::string_view start, std::string_view end) {
  const auto at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

// The first word of each argument, or for reinterpret_tensor(x, ...) the x.
Words call_arguments(std::string_view list) {
  Words arguments;
  int depth = 0;
  for (std::size_t start = 0, at = 0; at < list.size() && depth >= 0; ++at) {
    depth += static_cast<int>(list[at] == '(') - static_cast<int>(list[at] == ')');
    if (depth > 0 || (depth == 0 && list[at] != ',')) continue;
    const auto words = words_in(list.substr(start, at - start));
    arguments.push_back(words.empty() ? "" : words[words.size() > 1 && words[0] == "reinterpret_tensor" ? 1 : 0]);
    start = at + 1;
  }
  return arguments;
}

// All that `name` is computed from, up to the definitions that `is_end` accepts.
void collect_inputs(const Definitions& definitions, std::string_view name, std::set<std::string_view>& inputs,
                    const std::function<bool(std::string_view)>& is_end) {
  const auto definition = definitions.find(name);
  if (definition == definitions.end()) return;
  for (const auto word : words_in(definition->second)) {
    const auto inner = definitions.find(word);
    if (inputs.insert(word).second && inner != definitions.end() && !is_end(inner->second))
      collect_inputs(definitions, word, inputs, is_end);
  }
}

std::string_view operation_of(std::string_view node) { return between(node, "torch.ops.aten.", "."); }

bool is_indexing(std::string_view node) {
  const auto operation = operation_of(node);
  return std::ranges::any_of(Words{"embedding", "index", "gather", "scatter", "take"},
                             [&](auto part) { return contains(operation, part); });
}

struct GeneratedKernel {
  Words parameters;
  Definitions values;        // "tmp3" is "tmp0 < 0".
  Definitions nodes;         // Of the graph.
  Definitions source_nodes;  // By the graph's node.
};

GeneratedKernel read_kernel(std::span<const std::string> lines, std::string_view name) {
  GeneratedKernel kernel;
  const auto start = std::ranges::find_if(
      lines, [&](const std::string& line) { return line.starts_with(std::string(name) + " = async_compile."); });
  if (start == lines.end()) return kernel;
  for (auto comment = start; comment != lines.begin() && std::prev(comment)->starts_with('#');) {
    --comment;
    const auto text = trim(std::string_view(*comment).substr(1));
    if (const auto arrow = text.find(" => "); arrow != std::string_view::npos) {
      for (const auto node : words_in(text.substr(arrow))) kernel.source_nodes[node] = text.substr(0, arrow);
    } else if (text.starts_with('%') && contains(text, "call_function")) {
      kernel.nodes[between(text, "%", " ")] = text.substr(text.find("call_function"));
    }
  }
  for (auto line = start + 1; line != lines.end() && !line->starts_with("'''"); ++line) {
    const auto text = trim(*line);
    if (text.starts_with("def triton_")) kernel.parameters = call_arguments(text.substr(text.find('(') + 1));
    if (text.starts_with("tmp")) kernel.values[between(text, "", " ")] = between(text, " = ", "\n");
    if (text.starts_with("tl.store(") || text.starts_with("tl.atomic_")) kernel.values[text] = text;
  }
  return kernel;
}

// Keeps those that fit, unless none does.
template <class Fits>
void narrow(Words& nodes, Fits fits) {
  if (std::ranges::any_of(nodes, fits)) std::erase_if(nodes, std::not_fn(fits));
}

// "x_2" is the third value of a variable x.
std::string_view without_count(std::string_view name) {
  const auto last = name.rfind('_');
  return last != std::string_view::npos && parse_unsigned(name.substr(last + 1)) ? name.substr(0, last) : name;
}

// "position" of "model.position.weight", and "bias" of "net.bias".
std::string_view attribute_of(std::string_view table) {
  auto words = words_in(table);
  std::erase_if(words, [](std::string_view word) { return parse_unsigned(word).has_value(); });
  if (words.size() > 1 && words.back() == "weight") words.pop_back();
  return words.empty() ? "" : words.back();
}

std::size_t indent_of(std::string_view line) { return line.find_first_not_of(" \t"); }

// The `def` that the line is in, or is. Both count from 0. Empty outside functions.
std::optional<std::size_t> function_start(std::span<const std::string> lines, std::size_t line) {
  auto indent = indent_of(lines[line]) + 1;
  for (auto at = line + 1; at-- > 0;) {
    const auto text = trim(lines[at]);
    if (indent_of(lines[at]) < indent && text.starts_with("def ")) return at;
    if (!text.starts_with('#') && !text.starts_with(')')) indent = std::min(indent, indent_of(lines[at]));
  }
  return std::nullopt;
}

}  // namespace

std::optional<IndexingOperation> failed_operation(std::span<const std::string> generated, int call_line,
                                                  std::string_view message) {
  const auto checked = words_in(message);
  const auto index = std::ranges::find_if(checked, [](std::string_view word) { return word.starts_with("tmp"); });
  if (index == checked.end() || call_line < 1 || call_line > std::ssize(generated)) return std::nullopt;
  const auto call = trim(generated[call_line - 1]);
  const auto kernel = read_kernel(generated, between(call, "", ".run("));
  const auto arguments = call_arguments(between(call, ".run(", "\n"));
  const auto is_access = [](std::string_view value) { return contains(value, "_ptr"); };
  const auto position_of_pointer = [&](std::string_view access) -> std::optional<std::size_t> {
    const auto position = std::ranges::find(kernel.parameters, between(access, "(", " ")) - kernel.parameters.begin();
    return position < std::min(std::ssize(kernel.parameters), std::ssize(arguments)) ? std::optional(position)
                                                                                     : std::nullopt;
  };

  std::set<std::string_view> values{*index};
  if (kernel.values.contains(*index) && !is_access(kernel.values.at(*index)))
    collect_inputs(kernel.values, *index, values, is_access);
  std::vector<std::size_t> sources;
  std::vector<std::size_t> tables;
  for (const auto& [name, value] : kernel.values) {
    const auto position = is_access(value) ? position_of_pointer(value) : std::nullopt;
    if (position && values.contains(name)) sources.push_back(*position);
    if (position && has_word(value, *index)) tables.push_back(*position);
  }

  Words nodes;
  for (const auto& [name, node] : kernel.nodes) {
    if (is_indexing(node)) nodes.push_back(name);
  }
  narrow(nodes, [&](std::string_view node) {
    std::set<std::string_view> inputs;
    collect_inputs(kernel.nodes, node, inputs, is_indexing);
    return std::ranges::any_of(sources, [&](std::size_t source) { return inputs.contains(arguments[source]); });
  });
  const auto table_of = [&](std::string_view node) {
    const auto first = between(kernel.nodes.at(node), "args = (%", ",");
    const auto table = std::ranges::find_if(tables, [&](std::size_t position) { return arguments[position] == first; });
    return table != tables.end() ? std::optional(*table) : std::nullopt;
  };
  narrow(nodes, [&](std::string_view node) { return table_of(node).has_value(); });
  if (nodes.size() != 1 || !kernel.source_nodes.contains(nodes[0])) return std::nullopt;
  return IndexingOperation{std::string(operation_of(kernel.nodes.at(nodes[0]))),
                           std::string(kernel.source_nodes.at(nodes[0])), table_of(nodes[0])};
}

std::optional<int> line_of_operation(std::span<const std::string> model, const IndexingOperation& operation,
                                     std::string_view table, int function_line) {
  const auto node = without_count(operation.node);
  const auto attribute = attribute_of(table);
  const bool is_subscript = operation.operation == "index" || operation.operation.starts_with("index_put");
  // A function's first line is that of its decorator.
  while (function_line > 0 && function_line < std::ssize(model) && trim(model[function_line - 1]).starts_with('@'))
    ++function_line;
  const bool is_at_definition =
      function_line > 0 && function_line <= std::ssize(model) && trim(model[function_line - 1]).starts_with("def ");
  std::vector<std::size_t> assigning;
  std::vector<std::size_t> calling;
  for (std::size_t at = 0; at < model.size(); ++at) {
    const auto code = between(trim(model[at]), "", "#");
    if (code.starts_with("def ") || (!contains(code, "(") && !contains(code, "["))) continue;
    const auto equals = code.find(" = ");
    const auto target = equals == std::string_view::npos ? "" : code.substr(0, equals);
    const auto value = operation.operation.starts_with("index_put") ? code : code.substr(target.size());
    const auto uses = [&](std::string_view word, std::string_view next) {
      return !word.empty() && has_word(value, word) && contains(value, std::string(word) + std::string(next));
    };
    const bool does_it =
        is_subscript ? (attribute.empty() ? contains(value, "[")
                                          : uses(attribute, "[") || (uses(attribute, "") && uses("weight", "[")))
                     : uses(attribute, "(") || ((uses(operation.operation, "") || uses(node, "(")) &&
                                                (attribute.empty() || uses(attribute, "")));
    const bool is_compiled =
        is_at_definition && function_start(model, at) == static_cast<std::size_t>(function_line - 1);
    if ((target == node || target == operation.node) && (does_it || (is_compiled && attribute.empty())))
      assigning.push_back(at);
    if (does_it && (is_compiled || !attribute.empty())) calling.push_back(at);
  }
  const auto& found = assigning.empty() ? calling : assigning;
  return found.size() == 1 ? std::optional(static_cast<int>(found[0]) + 1) : std::nullopt;
}

std::string function_around(std::span<const std::string> model, int line) {
  const auto start = function_start(model, line - 1);
  return start ? std::string(between(model[*start], "def ", "(")) : "";
}

}  // namespace warpsight::history
