#include "debugger/binary/names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace warpsight::sass {
namespace {

// nvcc wraps static functions in a namespace named after the file: "_INTERNAL_9d5e3738_9_faults_cu_81c8656b::".
void drop_internal_namespaces(std::string& name) {
  for (auto start = name.find("_INTERNAL_"); start != std::string::npos; start = name.find("_INTERNAL_", start)) {
    const auto end = name.find_first_of(":(<, ", start);
    if (end == std::string::npos || name.compare(end, 2, "::") != 0) return;
    name.erase(start, end + 2 - start);
  }
}

// Going backwards from the bracket at `close`, the position of the one that opens it.
std::size_t opening_bracket(std::string_view text, std::size_t close) {
  int depth = 0;
  for (std::size_t at = close + 1; at-- > 0;) {
    depth += static_cast<int>(text[at] == ')') - static_cast<int>(text[at] == '(');
    if (depth == 0) return at;
  }
  return std::string_view::npos;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  // A kernel's own copy of a callee is "$KERNEL$CALLEE".
  if (const auto second = symbol.find('$', 1); symbol.starts_with('$') && second != std::string_view::npos) {
    if (!symbol.starts_with("$str")) symbol.remove_prefix(second + 1);
  }
  std::string name(symbol);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                          &std::free);
  if (plain) name = plain.get();
  drop_internal_namespaces(name);
  return name;
}

std::string short_name(std::string_view demangled) {
  auto name = demangled.substr(0, demangled.find(" [clone "));
  const auto close = name.rfind(')');
  const bool has_parameters = close != std::string_view::npos && !name.ends_with("operator()") &&
                              name.find_first_of(":<>}", close) == std::string_view::npos;
  if (has_parameters) name = name.substr(0, opening_bracket(name, close));
  // Only a template's name has a return type, which ends at the last blank outside brackets.
  if (!name.ends_with('>')) return std::string(name);
  int depth = 0;
  for (std::size_t at = name.size(); at-- > 0;) {
    if (name[at] == '>' || name[at] == ')' || name[at] == '}') ++depth;
    if (name[at] == '<' || name[at] == '(' || name[at] == '{') --depth;
    if (name[at] == ' ' && depth == 0 && !name.substr(0, at).ends_with("operator"))
      return std::string(name.substr(at + 1));
  }
  return std::string(name);
}

}  // namespace warpsight::sass
