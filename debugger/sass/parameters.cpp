#include "debugger/sass/parameters.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "debugger/binary/debug_info.hpp"

namespace warpsight::sass {
namespace {

// Triton 3.5 and later pass two scratch pointers after the kernel's own arguments. It also drops any argument that is
// None or 1, so the names are known only where the numbers agree.
constexpr std::size_t triton_scratch_parameters = 2;
// A function's first instruction may have the line of its brace or of its first word, so the search starts after it.
constexpr std::size_t lines_before_the_name = 4;

bool is_name_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// The items of the list that starts after an opening parenthesis. None if it never closes.
std::vector<std::string_view> list_items(std::string_view text) {
  std::vector<std::string_view> items;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool ends = depth == 0 && text[at] == ')';
    if (ends || (depth == 0 && text[at] == ',')) {
      if (const auto item = trim(text.substr(start, at - start)); !item.empty()) items.push_back(item);
      if (ends) return items;
      start = at + 1;
    }
    depth += contains("(<[{", text.substr(at, 1)) ? 1 : contains(")>]}", text.substr(at, 1)) ? -1 : 0;
  }
  return {};
}

// Where the last group of `open` and `close` begins, in a text that ends with it.
std::size_t start_of_last_group(std::string_view text, char open, char close) {
  int depth = 0;
  for (auto at = text.size(); text.ends_with(close) && at-- > 0;) {
    depth += text[at] == close ? 1 : text[at] == open ? -1 : 0;
    if (depth == 0) return at;
  }
  return std::string_view::npos;
}

std::string_view last_word(std::string_view text) {
  auto start = text.size();
  while (start > 0 && is_name_letter(text[start - 1])) --start;
  return text.substr(start);
}

// "scale" for "void ops::scale<float>(float*)".
std::string bare_name(std::string_view signature) {
  const auto name = short_name(signature);
  return std::string(last_word(std::string_view(name).substr(0, start_of_last_group(name, '<', '>'))));
}

// One line of text, in which each source line's start is noted.
std::string without_comments(const SourceFile& source, bool is_python, std::vector<std::size_t>& line_starts) {
  std::string text;
  bool in_comment = false;
  for (std::string_view line : source.lines) {
    line_starts.push_back(text.size());
    for (; !line.empty(); line.remove_prefix(1)) {
      if (!in_comment && line.starts_with(is_python ? "#" : "//")) break;
      if (!is_python && line.starts_with(in_comment ? "*/" : "/*")) {
        in_comment = !in_comment;
        line.remove_prefix(1);
      } else if (!in_comment) {
        text += line.front();
      }
    }
    text += ' ';
  }
  return text;
}

// Empty for a parameter that has only a type.
std::string name_in_declaration(std::string_view declaration) {
  constexpr auto type_words = std::to_array<std::string_view>(
      {"char", "short", "int", "long", "unsigned", "float", "double", "bool", "const", "__restrict__", "__restrict"});
  declaration = trim(declaration.substr(0, declaration.find('=')));
  while (declaration.ends_with(']')) declaration = trim(declaration.substr(0, declaration.rfind('[')));
  const auto name = last_word(declaration);
  const auto type = trim(declaration.substr(0, declaration.size() - name.size()));
  const bool is_type =
      type.empty() || type == "const" || type.ends_with("::") || std::ranges::count(type_words, name) != 0;
  return is_type ? "" : std::string(name);
}

std::vector<std::string> names_in_list(const std::vector<std::string_view>& items, bool is_python) {
  std::vector<std::string> names;
  for (const auto item : items) {
    if (contains(item, "...")) return {};
    if (!is_python) {
      names.push_back(name_in_declaration(item));
    } else if (!contains(item, "constexpr")) {
      names.emplace_back(trim(item.substr(0, item.find_first_of(":="))));
    }
  }
  if (is_python) names.resize(names.size() + triton_scratch_parameters);
  return names;
}

}  // namespace

std::vector<std::string> declared_parameter_names(const SourceFile& source, int line, std::string_view kernel,
                                                  std::size_t count) {
  const bool is_python = source.path.ends_with(".py");
  const auto name = bare_name(kernel);
  std::vector<std::size_t> line_starts;
  const auto whole = without_comments(source, is_python, line_starts);
  const std::string_view text = whole;
  const auto last_line = static_cast<std::size_t>(line) + lines_before_the_name;
  auto end = last_line < line_starts.size() ? line_starts[last_line] : text.size();
  while (!name.empty() && end > 0 && (end = text.rfind(name, end - 1)) != std::string_view::npos) {
    const auto before = text.substr(0, end);
    const auto after = trim(text.substr(end + name.size()));
    const auto statement = before.substr(before.find_last_of(";{}") + 1);
    const bool defines = is_python ? before.ends_with("def ") : contains(statement, "void");
    if (!defines || !last_word(before).empty() || !after.starts_with('(')) continue;
    // This one belongs to a later function, unless the line is still within its declaration.
    const auto start = text.find_first_not_of(" \t", end - statement.size());
    if (!is_python && static_cast<std::size_t>(line) < line_starts.size() && start >= line_starts[line]) continue;
    auto names = names_in_list(list_items(after.substr(1)), is_python);
    return names.size() == count ? names : std::vector<std::string>();
  }
  return {};
}

std::vector<KernelParameter> kernel_parameters(const Cubin& cubin, const Symbol& kernel) {
  const auto signature = kernel.name();
  const auto open = start_of_last_group(signature, '(', ')');
  const auto types = open == std::string::npos ? std::vector<std::string_view>()
                                               : list_items(std::string_view(signature).substr(open + 1));
  const auto layout = cubin.layout(kernel).parameters;
  std::vector<KernelParameter> parameters;
  parameters.reserve(layout.size());
  for (const auto& [offset, size] : layout) {
    parameters.push_back({offset, size, std::string(types.size() == layout.size() ? types[parameters.size()] : "")});
  }
  return parameters;
}

std::vector<KernelParameter> kernel_parameters(const Cubin& cubin, const Function& kernel, Sources& sources) {
  auto parameters = kernel_parameters(cubin, kernel.symbol);
  auto names = DebugInfo(cubin).parameter_names(kernel.symbol.mangled);
  const auto entry = kernel.frames_at(kernel.symbol.address).back();
  if (names.size() != parameters.size() && !place(entry).empty()) {
    if (const auto source = sources.find(entry.file))
      names = declared_parameter_names(*source, *entry.line, kernel.symbol.name(), parameters.size());
  }
  // Triton passes a tensor descriptor as several parameters, which could make up for others that it dropped.
  const bool is_expanded = entry.file.ends_with(".py") &&
                           std::ranges::any_of(parameters, [](const KernelParameter& it) { return it.size > 8; });
  if (names.size() != parameters.size() || is_expanded) return parameters;
  for (std::size_t at = 0; at < names.size(); ++at) parameters[at].name = printable(names[at]);
  return parameters;
}

}  // namespace warpsight::sass
