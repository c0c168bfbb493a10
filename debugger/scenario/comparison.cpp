#include "debugger/scenario/comparison.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "debugger/scenario/words.hpp"

namespace warpsight::scenario {
namespace {

std::string_view without_decoration(std::string_view value) {
  value = trim(value);
  if (const auto cast = value.rfind(") "); value.starts_with('(') && cast != std::string_view::npos) {
    const auto rest = value.substr(cast + 2);
    if (rest.starts_with("0x") || rest.starts_with("@0x")) value = rest;
  }
  if (const auto colon = value.find(": "); value.starts_with("@0x") && colon != std::string_view::npos) {
    value.remove_prefix(colon + 2);
  }
  return value;
}

// A number may be followed by the character, string or symbol that it stands for.
bool is_annotation(std::string_view rest) {
  return rest.empty() || rest.starts_with('\'') || rest.starts_with('"') ||
         (rest.starts_with('<') && rest.ends_with('>'));
}

std::optional<long double> magnitude_of(std::string_view word) {
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  if (const auto whole = parse_unsigned(word.substr(0, word.find_last_not_of("uUlL") + 1))) return *whole;
  double number = 0;
  const char* const end = word.data() + word.size();
  const auto parsed = std::from_chars(std::to_address(word.begin()), end, number);
  const std::string_view suffix(parsed.ptr, end);
  if (parsed.ec != std::errc() || word.starts_with('-') || !(suffix.empty() || suffix == "f" || suffix == "F")) {
    return std::nullopt;
  }
  return number;
}

// gdb prints the float nearest to 0.1 as 0.100000001.
bool is_nearest_float(std::string_view actual, long double expected) {
  return actual.find_first_of(".e") != std::string_view::npos &&
         std::abs(expected) <= std::numeric_limits<float>::max() &&
         actual == fmt::format("{:.9g}", static_cast<double>(static_cast<float>(expected)));
}

bool are_equal(std::string_view text, long double actual, long double expected, std::optional<Tolerance> tolerance) {
  if (std::isnan(actual) || std::isnan(expected)) return std::isnan(actual) && std::isnan(expected);
  if (actual == expected || is_nearest_float(text, expected)) return true;
  return tolerance && std::isfinite(actual) && std::isfinite(expected) &&
         std::abs(actual - expected) <= tolerance->amount * (tolerance->relative ? std::abs(expected) : 1);
}

std::string without_blanks(std::string_view value) {
  const auto mask = mask_nested(value, false);
  std::string packed;
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (std::isspace(static_cast<unsigned char>(mask[at])) == 0) packed += value[at];
  }
  return packed;
}

bool is_unknown(std::string_view value) {
  return value.starts_with('<') || contains(value, "<optimized out>") || contains(value, "<unavailable>") ||
         contains(value, "<error");
}

}  // namespace

std::optional<long double> number_in(std::string_view value) {
  auto rest = without_decoration(value);
  if (rest.size() == 3 && rest.front() == '\'' && rest.back() == '\'') return rest[1];
  auto word = take_word(rest);
  if (word.empty() || !is_annotation(rest)) return std::nullopt;
  const bool negative = word.starts_with('-');
  if (negative || word.starts_with('+')) word.remove_prefix(1);
  const auto magnitude = magnitude_of(word);
  return magnitude && negative ? std::optional(-*magnitude) : magnitude;
}

bool is_literal(std::string_view value) {
  return value.starts_with('{') || value.starts_with('<') || value.starts_with('"') || number_in(value);
}

bool holds(Relation relation, long double actual, long double expected) {
  switch (relation) {
    case Relation::equal: return actual == expected;
    case Relation::not_equal: return actual != expected;
    case Relation::less: return actual < expected;
    case Relation::less_or_equal: return actual <= expected;
    case Relation::greater: return actual > expected;
    case Relation::greater_or_equal: break;
  }
  return actual >= expected;
}

bool satisfies(std::string_view actual, const Comparison& comparison) {
  const std::string_view expected = comparison.expected;
  const auto relation = comparison.relation;
  const auto actual_number = number_in(actual);
  const auto expected_number = number_in(expected);
  if (actual_number && expected_number) {
    const bool equal = are_equal(without_decoration(actual), *actual_number, *expected_number, comparison.tolerance);
    if (equal && !std::isnan(*actual_number)) return holds(relation, 0, 0);
    return equal ? relation == Relation::equal : holds(relation, *actual_number, *expected_number);
  }
  // A char pointer prints as its address, then its text.
  const bool is_text = actual_number && expected.starts_with('"') && contains(actual, " \"");
  if (is_text) actual.remove_prefix(actual.find(" \"") + 1);
  const bool same = without_blanks(actual) == without_blanks(expected);
  if (relation == Relation::equal) return same;
  const bool is_same_sort = actual.starts_with('{') == expected.starts_with('{');
  return relation == Relation::not_equal && !same && !is_unknown(actual) && is_same_sort;
}

}  // namespace warpsight::scenario
