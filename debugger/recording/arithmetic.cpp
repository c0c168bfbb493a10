#include "debugger/recording/arithmetic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <type_traits>

#include "base/text.hpp"

namespace warpsight::recording {
namespace {

// In the order of Number.
constexpr auto type_names =
    std::to_array<std::string_view>({"bool", "int", "unsigned int", "long", "unsigned long", "float", "double"});
const auto numeric_types =
    std::to_array<Number>({std::int32_t{}, std::uint32_t{}, std::int64_t{}, std::uint64_t{}, float{}, double{}});

template <class T>
std::optional<Number> parse_as(std::string_view text, int base = 10) {
  T value{};
  const auto* const end = text.data() + text.size();
  std::from_chars_result read{};
  if constexpr (std::is_floating_point_v<T>) {
    read = std::from_chars(text.begin(), end, value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return text == "true" || text == "false" ? std::optional<Number>(text == "true") : std::nullopt;
  } else {
    read = std::from_chars(text.begin(), end, value, base);
  }
  return read.ec == std::errc() && read.ptr == end ? std::optional<Number>(value) : std::nullopt;
}

// gdb prints a NaN with its bits, which arithmetic here need not preserve.
std::optional<std::string> printed(Number number) {
  return std::visit(
      []<class T>(T value) -> std::optional<std::string> {
        if constexpr (std::is_floating_point_v<T>) {
          if (std::isnan(value)) return std::nullopt;
          return fmt::format("{:.{}g}", value, std::numeric_limits<T>::max_digits10);
        } else {
          return fmt::format("{}", value);
        }
      },
      number);
}

template <class T>
std::optional<Number> compare(std::string_view operation, T left, T right) {
  if (operation == "==") return left == right;
  if (operation == "!=") return left != right;
  if (operation == "<") return left < right;
  if (operation == "<=") return left <= right;
  if (operation == ">") return left > right;
  if (operation == ">=") return left >= right;
  return std::nullopt;
}

template <class T>
std::optional<Number> calculate(std::string_view operation, T left, T right) {
  if constexpr (std::is_floating_point_v<T>) {
    if (operation == "+") return left + right;
    if (operation == "-") return left - right;
    if (operation == "*") return left * right;
    if (operation == "/") return left / right;
  } else {
    // gdb's integers wrap.
    const auto a = static_cast<std::make_unsigned_t<T>>(left);
    const auto b = static_cast<std::make_unsigned_t<T>>(right);
    if (operation == "+") return static_cast<T>(a + b);
    if (operation == "-") return static_cast<T>(a - b);
    if (operation == "*") return static_cast<T>(a * b);
    if (operation == "&") return static_cast<T>(a & b);
    if (operation == "|") return static_cast<T>(a | b);
    if (operation == "^") return static_cast<T>(a ^ b);
    const bool divides = right != 0 && !(std::is_signed_v<T> && left == std::numeric_limits<T>::min() && ~right == 0);
    if (operation == "/" && divides) return left / right;
    if (operation == "%" && divides) return left % right;
  }
  return compare(operation, left, right);
}

template <class Left, class Right>
std::optional<Number> combine(std::string_view operation, Left left, Right right) {
  if constexpr (std::is_integral_v<Left> && std::is_integral_v<Right>) {
    using Promoted = decltype(+left);
    const auto count = static_cast<std::uint64_t>(right);
    if (operation == "<<" && count < 8 * sizeof(Promoted)) return static_cast<Promoted>(+left << count);
    if (operation == ">>" && count < 8 * sizeof(Promoted)) return static_cast<Promoted>(+left >> count);
  }
  using Common = decltype(left + right);
  return calculate(operation, static_cast<Common>(left), static_cast<Common>(right));
}

bool is_floating(Number number) {
  return std::holds_alternative<float>(number) || std::holds_alternative<double>(number);
}

void add(Candidates& candidates, std::optional<Number> number) {
  // Zeros of either sign compare equal, but print differently.
  const auto is_same = [&](Number other) {
    return other.index() == number->index() && printed(other) == printed(*number);
  };
  if (number && std::ranges::none_of(candidates, is_same)) candidates.push_back(*number);
}

template <class Value, class Project>
std::optional<Value> agreed(const Candidates& candidates, Project project) {
  if (candidates.empty()) return std::nullopt;
  const auto first = project(candidates.front());
  const bool all_agree = std::ranges::all_of(candidates, [&](Number number) { return project(number) == first; });
  return all_agree ? std::optional<Value>(first) : std::nullopt;
}

}  // namespace

std::optional<Number> zero_of_type(std::string_view type) {
  std::vector<std::string> words;
  while (!type.empty()) {
    const auto word = take_word(type);
    if (!word.starts_with('@') && word != "const" && word != "volatile") words.emplace_back(word);
  }
  static constexpr auto synonyms =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"unsigned", "unsigned int"},
                                                                    {"long long", "long"},
                                                                    {"unsigned long long", "unsigned long"},
                                                                    {"size_t", "unsigned long"},
                                                                    {"int32_t", "int"},
                                                                    {"uint32_t", "unsigned int"},
                                                                    {"int64_t", "long"},
                                                                    {"uint64_t", "unsigned long"}});
  auto name = join(words, " ");
  for (const auto& [synonym, usual] : synonyms) {
    if (name == synonym) name = usual;
  }
  for (const auto zero : numeric_types) {
    if (name == type_names.at(zero.index())) return zero;
  }
  return std::nullopt;
}

Candidates numbers_printed_as(std::string_view text, std::string_view type) {
  if (const auto truth = parse_as<bool>(text)) return {*truth};
  auto known = zero_of_type(type);
  // A character is printed as "97 'a'", and is promoted to int.
  if (const auto quote = text.find(" '"); quote != std::string_view::npos && text.ends_with('\'')) {
    text = text.substr(0, quote);
    known = std::int32_t{};
  }
  Candidates candidates;
  for (const auto zero : numeric_types) {
    const auto number = std::visit([&]<class T>(T /*zero*/) { return parse_as<T>(text); }, zero);
    const bool is_nan = contains(text, "nan(") && number;
    if (known.value_or(zero) == zero && number && (is_nan || printed(*number) == text)) candidates.push_back(*number);
  }
  return candidates;
}

Candidates literal(std::string_view text) {
  Candidates first_that_fits;
  const auto offer = [&](std::optional<Number> number) {
    if (first_that_fits.empty()) add(first_that_fits, number);
  };
  offer(parse_as<bool>(text));
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (!is_hexadecimal && text.find_first_of(".eE") != std::string_view::npos) {
    offer(text.ends_with('f') ? parse_as<float>(text.substr(0, text.size() - 1)) : parse_as<double>(text));
    return first_that_fits;
  }
  const auto suffix = text.substr(text.find_last_not_of("uUlL") + 1);
  const auto digits = text.substr(0, text.size() - suffix.size()).substr(is_hexadecimal ? 2 : 0);
  const int base = is_hexadecimal ? 16 : (digits.starts_with('0') ? 8 : 10);
  const bool is_unsigned = suffix.find_first_of("uU") != std::string_view::npos;
  const bool is_long = suffix.find_first_of("lL") != std::string_view::npos;
  if (!is_long && !is_unsigned) offer(parse_as<std::int32_t>(digits, base));
  if (!is_long && (is_unsigned || base != 10)) offer(parse_as<std::uint32_t>(digits, base));
  if (!is_unsigned) offer(parse_as<std::int64_t>(digits, base));
  offer(parse_as<std::uint64_t>(digits, base));
  return first_that_fits;
}

Candidates operate(std::string_view operation, const Candidates& operand) {
  if (operation == "!") return operate("==", operand, {0});
  if (operation == "~") return operate("^", operand, {-1});
  return operation == "-" ? operate("-", {0}, operand) : operate("*", operand, {1});
}

Candidates operate(std::string_view operation, const Candidates& left, const Candidates& right) {
  if (operation == "&&" || operation == "||") {
    const auto first = truth_of(left);
    const auto truth = !first || *first == (operation == "||") ? first : truth_of(right);
    return truth ? Candidates{*truth} : Candidates{};
  }
  const bool needs_integers = contains("% & | ^ << >>", operation) && operation != "<" && operation != ">";
  Candidates results;
  for (const auto one : left) {
    for (const auto other : right) {
      // gdb would refuse, so the user who asks has other types in mind.
      if (needs_integers && (is_floating(one) || is_floating(other))) continue;
      const auto result = std::visit([&](auto a, auto b) { return combine(operation, a, b); }, one, other);
      if (!result) return {};
      add(results, result);
    }
  }
  return results;
}

Candidates convert(const Candidates& value, Number example) {
  Candidates results;
  for (const auto number : value) {
    const auto converted = std::visit(
        []<class From, class To>(From from, To /*example*/) -> std::optional<Number> {
          if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
            const long double whole = std::trunc(from);
            const bool fits = whole >= std::numeric_limits<To>::min() && whole <= std::numeric_limits<To>::max();
            if (!fits) return std::nullopt;
          }
          return static_cast<To>(from);
        },
        number, example);
    if (!converted) return {};
    add(results, converted);
  }
  return results;
}

std::optional<std::string> text_of(const Candidates& value) { return agreed<std::string>(value, printed); }

std::optional<bool> truth_of(const Candidates& value) {
  return agreed<bool>(value, [](Number number) { return std::visit([](auto held) { return held != 0; }, number); });
}

std::string type_of(const Candidates& value) {
  const auto index = agreed<std::size_t>(value, [](Number number) { return number.index(); });
  return index ? std::string(type_names.at(*index)) : "";
}

}  // namespace warpsight::recording
