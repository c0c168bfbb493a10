#include "debugger/binary/names.hpp"

#include <pthread.h>

#include <optional>
#include <stdexcept>

// From libiberty's demangle.h, which GCC does not install. The C++ runtime has the same demangler, but refuses every
// name of more than 1,024 characters, and CUTLASS's are longer.
extern "C" int cplus_demangle_v3_callback(const char* mangled, int options,
                                          void (*print)(const char* text, std::size_t size, void* context),
                                          void* context);

namespace warpsight::sass {
namespace {

std::optional<std::string> run_demangler(const std::string& symbol) {
  constexpr int with_parameters = 1 << 0;
  constexpr int without_length_limit = 1 << 18;
  const auto append = [](const char* text, std::size_t size, void* name) {
    // A mangled name refers back to its own parts, so a corrupt one can expand exponentially.
    constexpr std::size_t longest_name = 4 << 20;
    if (static_cast<std::string*>(name)->append(text, size).size() > longest_name) throw std::length_error("name");
  };
  try {
    std::string name;
    const bool done =
        cplus_demangle_v3_callback(symbol.c_str(), with_parameters | without_length_limit, append, &name) != 0;
    return done ? std::optional(name) : std::nullopt;
  } catch (const std::length_error&) {
    return std::nullopt;
  }
}

// The demangler keeps all its tables on the stack, and one of them grows with the square of the name's length. A long
// name therefore gets a thread whose stack is large enough. Only the pages that are used cost memory.
std::optional<std::string> demangle_with_enough_stack(const std::string& symbol) {
  constexpr std::size_t fits_any_stack = 1024;
  if (symbol.size() <= fits_any_stack) return run_demangler(symbol);
  struct Job {
    const std::string& symbol;
    std::optional<std::string> name;
  } job{symbol, std::nullopt};
  const auto work = [](void* argument) -> void* {
    auto& given = *static_cast<Job*>(argument);
    given.name = run_demangler(given.symbol);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (1 << 20) + symbol.size() * (1024 + 2 * symbol.size()));
  if (pthread_t thread{}; pthread_create(&thread, &attributes, work, &job) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return job.name;
}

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
  if (auto plain = demangle_with_enough_stack(name)) name = std::move(*plain);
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
    const auto before = name.substr(0, at);
    if ((name[at] == '<' || name[at] == ' ') &&
        before.substr(0, before.find_last_not_of('<') + 1).ends_with("operator"))
      continue;
    if (name[at] == '>' || name[at] == ')' || name[at] == '}') ++depth;
    if (name[at] == '<' || name[at] == '(' || name[at] == '{') --depth;
    if (name[at] == ' ' && depth == 0) return std::string(name.substr(at + 1));
  }
  return std::string(name);
}

}  // namespace warpsight::sass
