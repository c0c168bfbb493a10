#include "debugger/model/folding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "base/text.hpp"
#include "debugger/model/ranges.hpp"

namespace warpsight {
namespace {

constexpr std::size_t shortest_run = 3;

// Exact for every 64-bit integer.
using Real = long double;

bool is_hexadecimal(std::string_view text) { return text.starts_with("0x"); }

// The number in "21", "0.5", "0x7ffd00 <table>" or "65 'A'".
std::optional<Real> numeric(const NumberedValue& value) {
  if (value.failed) return std::nullopt;
  std::string_view rest = value.text;
  const auto word = take_word(rest);
  if (!rest.empty() && rest[0] != '<' && rest[0] != '\'') return std::nullopt;
  if (const auto whole = parse_unsigned(word)) return static_cast<Real>(*whole);
  if (const auto whole = parse_signed(word)) return static_cast<Real>(*whole);
  double real = 0;
  const auto parsed = std::from_chars(std::to_address(word.begin()), std::to_address(word.end()), real);
  if (parsed.ec != std::errc() || parsed.ptr != std::to_address(word.end()) || !std::isfinite(real))
    return std::nullopt;
  return real;
}

// Also inside a struct or an array: "{x = -nan(0x400000), y = 2}".
bool has_value_word(std::string_view text, std::string_view word) {
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const auto after = text.substr(at + word.size(), 2);
    const bool starts = at == 0 || contains(" {-", text.substr(at - 1, 1));
    const bool ends = after.empty() || (contains("(,} ", after.substr(0, 1)) && after != " =");
    if (starts && ends && std::ranges::count(text.substr(0, at), '"') % 2 == 0) return true;
  }
  return false;
}

struct Point {
  std::size_t index;
  Real position;
  Real value;
};

// The one point that is off a line through all the others.
std::optional<std::size_t> off_the_line(const std::vector<Point>& points) {
  if (points.size() <= shortest_run + 1) return std::nullopt;
  for (const auto& [from, to] : {std::pair(0, 1), std::pair(2, 3)}) {
    const auto& start = points[from];
    const Real slope = (points[to].value - start.value) / (points[to].position - start.position);
    std::vector<std::size_t> strays;
    for (const auto& point : points) {
      if (point.value != start.value + slope * (point.position - start.position)) strays.push_back(point.index);
    }
    if (strays.size() == 1) return strays[0];
  }
  return std::nullopt;
}

std::optional<std::size_t> far_from_the_rest(std::vector<Point> points) {
  constexpr Real far = 1000;
  constexpr std::size_t fewest = 8;
  if (points.size() < fewest) return std::nullopt;
  std::ranges::sort(points, {}, &Point::value);
  const auto last = points.size() - 1;
  const auto gap = [&](std::size_t from, std::size_t to) { return points[to].value - points[from].value; };
  if (gap(0, last - 1) > 0 && gap(last - 1, last) > far * gap(0, last - 1)) return points[last].index;
  if (gap(1, last) > 0 && gap(0, 1) > far * gap(1, last)) return points[0].index;
  return std::nullopt;
}

std::optional<std::size_t> alone_in_differing(const std::vector<NumberedValue>& values,
                                              const std::vector<std::size_t>& usual) {
  std::map<std::string_view, std::vector<std::size_t>> by_text;
  for (const auto index : usual) by_text[values[index].text].push_back(index);
  if (by_text.size() != 2 || usual.size() <= shortest_run) return std::nullopt;
  for (const auto& [text, indexes] : by_text) {
    if (indexes.size() == 1) return indexes[0];
  }
  return std::nullopt;
}

// A padding element that was let in shows as an exact zero among fractions. In the first lane a zero is ordinary, since
// so many values are proportional to the lane's index.
std::optional<std::size_t> lone_zero(const std::vector<Point>& points) {
  const auto is_whole = [](const Point& point) { return point.value == std::floor(point.value); };
  const auto zero = std::ranges::find(points, 0, &Point::value);
  if (points.size() <= shortest_run || zero == points.end() || zero == points.begin()) return std::nullopt;
  return std::ranges::count_if(points, is_whole) == 1 ? std::optional(zero->index) : std::nullopt;
}

std::string step_text(Real step, bool hexadecimal) {
  if (step != std::floor(step) || std::abs(step) > 1e18) return fmt::format("{}", static_cast<double>(step));
  return fmt::format(fmt::runtime(hexadecimal ? "{:#x}" : "{}"), static_cast<std::int64_t>(step));
}

// How many values from `start` on sit at neighbouring positions and differ by one same step other than zero.
std::size_t run_length(const std::vector<NumberedValue>& values, const std::vector<std::optional<Real>>& numbers,
                       std::size_t start) {
  auto end = start + 1;
  for (; end < values.size() && numbers[start] && numbers[end]; ++end) {
    const Real step = *numbers[start + 1] - *numbers[start];
    if (step == 0 || *numbers[end] - *numbers[end - 1] != step || values[end].position != values[end - 1].position + 1)
      break;
  }
  return end - start;
}

// Only values that have a number take part in runs.
std::vector<Fold> fold_with(const std::vector<NumberedValue>& values, const std::vector<Oddity>& oddities,
                            const std::vector<std::optional<Real>>& numbers) {
  std::vector<Fold> folds;
  std::map<std::tuple<std::string_view, bool, Oddity>, std::size_t> equal_folds;
  for (std::size_t at = 0; at < values.size();) {
    const auto& value = values[at];
    if (const auto length = run_length(values, numbers, at); length >= shortest_run) {
      auto& fold =
          folds.emplace_back(Fold{.first = value.text,
                                  .last = values[at + length - 1].text,
                                  .step = step_text(*numbers[at + 1] - *numbers[at], is_hexadecimal(value.text))});
      for (const auto end = at + length; at < end; ++at) fold.positions.push_back(values[at].position);
      continue;
    }
    const auto [known, is_new] = equal_folds.try_emplace({value.text, value.failed, oddities[at]}, folds.size());
    if (is_new) folds.push_back({.first = value.text, .failed = value.failed, .oddity = oddities[at]});
    folds[known->second].positions.push_back(value.position);
    ++at;
  }
  return folds;
}

}  // namespace

std::vector<Oddity> find_oddities(const std::vector<NumberedValue>& values) {
  std::vector<Oddity> oddities(values.size());
  std::vector<std::size_t> usual;
  std::vector<Point> points;
  // Softmax masks and running maxima are set to -inf on purpose, in many threads at once.
  const auto has_only_minus_infinity = [](std::string_view text) {
    return has_value_word(text, "-inf") && !contains(text, " inf") && !contains(text, "{inf");
  };
  const bool is_common = std::ranges::count_if(values, has_only_minus_infinity, &NumberedValue::text) > 1;
  const auto is_masked = [&](std::string_view text) { return is_common && has_only_minus_infinity(text); };
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto& value = values[index];
    if (value.failed || value.text.starts_with('<')) continue;
    if (has_value_word(value.text, "nan")) {
      oddities[index] = Oddity::not_a_number;
    } else if (has_value_word(value.text, "inf") && !is_masked(value.text)) {
      oddities[index] = Oddity::infinite;
    } else {
      usual.push_back(index);
      if (const auto number = numeric(value)) points.push_back({index, static_cast<Real>(value.position), *number});
    }
  }
  auto odd = alone_in_differing(values, usual);
  const std::size_t masked = is_common ? std::ranges::count(values, "-inf", &NumberedValue::text) : 0;
  if (points.size() + masked == usual.size()) {
    if (!odd) odd = off_the_line(points);
    if (!odd) odd = far_from_the_rest(points);
    if (!odd) odd = lone_zero(points);
  }
  if (odd) oddities[*odd] = Oddity::odd_one_out;
  return oddities;
}

std::vector<Fold> fold_values(const std::vector<NumberedValue>& values) {
  const auto oddities = find_oddities(values);
  std::vector<std::optional<Real>> numbers(values.size());
  auto equals_only = fold_with(values, oddities, numbers);
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (oddities[at] == Oddity::none) numbers[at] = numeric(values[at]);
  }
  auto with_runs = fold_with(values, oddities, numbers);
  return with_runs.size() < equals_only.size() ? with_runs : equals_only;
}

std::string describe_positions(const std::vector<std::uint32_t>& positions) {
  return format_ranges(ranges_of(positions));
}

}  // namespace warpsight
