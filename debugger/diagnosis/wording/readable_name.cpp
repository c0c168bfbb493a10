#include "debugger/diagnosis/wording/readable_name.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <vector>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"

namespace warpsight {
namespace {

constexpr std::size_t longest_unfolded_name = 72;

// One of the parts that "::" separates: "load<float, 4>(int)".
struct NamePart {
  std::string_view identifier;
  std::string_view arguments;  // Between the angle brackets.
  bool is_template = false;
  bool is_function = false;
};

// The length of the operator's name that starts the text, whose brackets pair with nothing. Else 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view keyword = "operator";
  if (!text.starts_with(keyword)) return 0;
  for (const std::string_view symbol : {"()", "<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
    if (text.substr(keyword.size()).starts_with(symbol)) return keyword.size() + symbol.size();
  }
  return 0;
}

// Splits where the separator stands outside all brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const auto length = operator_length(text.substr(at))) {
      at += length - 1;
    } else if (depth == 0 && at >= start && text.substr(at).starts_with(separator)) {
      pieces.push_back(text.substr(start, at - start));
      start = at + separator.size();
    } else {
      depth +=
          static_cast<int>(contains("<({", text.substr(at, 1))) - static_cast<int>(contains(">)}", text.substr(at, 1)));
    }
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

std::vector<NamePart> parts_of(std::string_view name) {
  std::vector<NamePart> parts;
  for (const auto text : split_outside_brackets(name, "::")) {
    auto& part = parts.emplace_back(NamePart{text});
    // "(anonymous namespace)" and "{lambda(int)#1}" are whole names.
    if (text.starts_with('(') || text.starts_with('{')) continue;
    const auto end = text.find_first_of("<(", operator_length(text));
    if (end == std::string_view::npos) continue;
    part.identifier = trim(text.substr(0, end));
    const auto template_id = trim(split_outside_brackets(text, "(").front());
    const auto close = template_id.rfind('>');
    part.is_function = template_id.size() != text.size();
    part.is_template = text[end] == '<' && close != std::string_view::npos && close > end;
    if (part.is_template) part.arguments = trim(text.substr(end + 1, close - end - 1));
  }
  return parts;
}

// Scopes that tell a reader nothing, such as those in which Thrust and CUB keep their version.
bool is_noise(std::string_view scope) {
  return scope == "(anonymous namespace)" || scope == "detail" || scope == "__detail" || scope.starts_with("_V_") ||
         scope.starts_with("THRUST_") || scope.starts_with("CUB_") || scope.starts_with("_GLOBAL__N_");
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

bool is_library_namespace(std::string_view name) {
  return is_among(name, {"at", "c10", "cub", "cuda", "cute", "cutlass", "std", "thrust", "torch"});
}

// Numbers and how they are laid out, as opposed to what is done to them.
bool is_data_type(std::string_view name) {
  if (name.empty() || (std::isalpha(static_cast<unsigned char>(name[0])) == 0) || name.ends_with("OffsetCalculator") ||
      name.starts_with("CUtensorMap")) {
    return true;
  }
  const auto scalar = name.substr(0, name.find_first_of(" 1234"));
  return is_among(scalar, {"bool", "char", "decltype", "dim", "double", "false", "float", "int", "long", "short",
                           "signed", "true", "uchar", "uint", "ulong", "unsigned", "ushort", "void"});
}

bool names_an_operation(const NamePart& part) {
  const auto name = part.identifier;
  return (part.is_function && !name.starts_with("operator")) || contains(name, "Functor") ||
         contains(name, "functor") || name.ends_with("Op") || name.ends_with("Ops");
}

// What the template arguments of a name mention, at any depth.
struct Mentions {
  std::vector<std::string> own_types;  // Outside the libraries' namespaces, in the order in which they come.
  std::string operation;               // The innermost, since the outer ones only adapt it.
  int operation_depth = 0;

  void collect(std::string_view arguments, int depth) {
    constexpr int deepest = 12;
    if (depth > deepest) return;
    for (const auto argument : split_outside_brackets(arguments, ", ")) {
      const auto parts = parts_of(argument);
      const auto outermost = parts.front().identifier;
      for (const auto& part : parts) {
        if (is_among(outermost, {"at", "torch"}) && names_an_operation(part) && depth > operation_depth) {
          operation = part.identifier;
          operation_depth = depth;
        }
        if (part.is_template) collect(part.arguments, depth + 1);
      }
      if (!is_library_namespace(outermost)) add_own_type(parts);
    }
  }

  // A lambda is known by the function that holds it.
  void add_own_type(const std::vector<NamePart>& parts) {
    const auto function = std::ranges::find_if(parts, &NamePart::is_function);
    const auto name = (function != parts.end() ? *function : parts.back()).identifier;
    const std::string type(name.substr(0, name.find_first_of(" *&")));
    if (is_data_type(type) || parts.front().identifier.starts_with('(') != is_noise(parts.front().identifier)) return;
    if (std::ranges::count(own_types, type) == 0) own_types.push_back(type);
  }
};

// What stands between the angle brackets of a folded name.
std::string folded_arguments(std::string_view arguments) {
  constexpr std::size_t most_own_types = 3;
  Mentions mentions;
  mentions.collect(arguments, 1);
  auto kept = mentions.operation.empty() ? mentions.own_types : std::vector{mentions.operation};
  // CUTLASS launches every kernel through one function, whose only argument is the real kernel.
  if (const auto all = split_outside_brackets(arguments, ", "); all.size() == 1) {
    auto only = parts_of(all.front()).back();
    while (only.is_template && only.identifier.starts_with("enable_")) only = parts_of(only.arguments).back();
    if (only.is_template && mentions.operation.empty()) return std::string(only.identifier) + "<...>";
  }
  kept.resize(std::min(kept.size(), most_own_types));
  kept.emplace_back("...");
  return join(kept, ", ");
}

}  // namespace

std::string readable_name(std::string_view function) {
  auto name = sass::short_name(function);
  if (name.size() <= longest_unfolded_name) return name;
  const auto parts = parts_of(name);
  std::vector<std::string> shown;
  bool has_told = false;
  for (const auto& part : parts) {
    if (is_noise(part.identifier) && &part != &parts.back()) continue;
    auto& text = shown.emplace_back(part.identifier);
    if (!part.is_template) continue;
    const auto arguments = has_told ? "..." : folded_arguments(part.arguments);
    has_told |= arguments != "...";
    text += "<" + arguments + ">";
  }
  // The outermost namespace says whose code it is, and the last two parts which. A method needs only its class.
  if (shown.size() > 3) shown.erase(shown.begin() + 1, shown.end() - 2);
  if (shown.size() == 3 && shown[1].ends_with('>')) shown.erase(shown.begin());
  return join(shown, "::");
}

std::string unqualified_name(std::string_view function) {
  const auto name = sass::short_name(function);
  return std::string(parts_of(name).back().identifier);
}

}  // namespace warpsight
