#include "debugger/profile/ncu_csv.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

using CsvRow = std::vector<std::string>;

CsvRow split_csv(std::string_view line) {
  CsvRow fields(1);
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quoted && line.substr(at, 2) == R"("")") {
      fields.back() += line[at++];
    } else if (line[at] == '"') {
      quoted = !quoted;
    } else if (line[at] == ',' && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[at];
    }
  }
  return fields;
}

// The decimal mark, where this number alone shows which it is.
std::optional<char> evident_mark(std::string_view text) {
  const auto last = text.find_last_of(".,");
  if (last == std::string_view::npos || text.find_first_not_of("-0123456789.,") != std::string_view::npos) return {};
  const char mark = text[last];
  const char other = mark == '.' ? ',' : '.';
  if (text.find(mark) != last) return other;
  const bool could_group = text.size() - last == 4 && !text.starts_with('0') && last <= 3U + text.starts_with('-');
  return could_group ? std::nullopt : std::optional(mark);
}

// Drops the group separators that can't be taken for a decimal mark: blanks of every kind, and apostrophes.
std::string without_blanks(std::string_view text) {
  std::string bare;
  for (const char byte : text) {
    if (byte != ' ' && byte != '\'' && (byte & 0x80) == 0) bare += byte;
  }
  return bare;
}

// "Mbyte" is a million bytes, "us" a thousand ns, and "Gbyte/s" a billion byte/s.
void remove_prefix(Measurement& measurement) {
  static const std::map<std::string, std::pair<std::string, double>, std::less<>> units{
      {"Kbyte", {"byte", 1e3}}, {"Mbyte", {"byte", 1e6}}, {"Gbyte", {"byte", 1e9}}, {"Tbyte", {"byte", 1e12}},
      {"nsecond", {"ns", 1}},   {"us", {"ns", 1e3}},      {"usecond", {"ns", 1e3}}, {"ms", {"ns", 1e6}},
      {"msecond", {"ns", 1e6}}, {"s", {"ns", 1e9}},       {"second", {"ns", 1e9}}};
  const auto slash = std::min(measurement.unit.find('/'), measurement.unit.size());
  const auto known = units.find(std::string_view(measurement.unit).substr(0, slash));
  if (known == units.end()) return;
  measurement.unit.replace(0, slash, known->second.first);
  if (measurement.value) *measurement.value *= known->second.second;
}

struct RawMeasurement {
  std::size_t launch;
  std::string metric;
  std::string unit;
  std::string value;
};

}  // namespace

std::optional<double> parse_localised_number(std::string_view text, std::optional<char> decimal_mark) {
  auto digits = without_blanks(text);
  if (const auto evident = evident_mark(digits)) decimal_mark = evident;
  std::erase_if(digits, [&](char byte) { return (byte == '.' || byte == ',') && byte != decimal_mark; });
  std::ranges::replace(digits, ',', '.');
  if (digits.find_first_not_of("-0123456789.") != std::string::npos) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

std::vector<MeasuredLaunch> parse_ncu_csv(std::string_view text) {
  const auto start = text.find(ncu_table_start);
  if (start == std::string_view::npos) return {};
  const auto lines = split_lines(text.substr(start));
  const auto heading = split_csv(lines[0]);
  const auto column = [&](std::string_view name) -> std::size_t {
    return std::ranges::find(heading, name) - heading.begin();
  };
  const auto kernel = column("Kernel Name");
  if (kernel == heading.size()) fail("ncu's table has no column \"Kernel Name\".");
  const std::array cells{column("Metric Name"), column("Metric Unit"), column("Metric Value")};
  const bool row_per_metric = std::ranges::max(cells) < heading.size();

  std::vector<MeasuredLaunch> launches;
  std::map<std::string, std::size_t> positions;
  std::vector<RawMeasurement> raw;
  CsvRow units(heading.size());
  for (const auto line : std::span(lines).subspan(1)) {
    if (!line.starts_with('"') || line.starts_with(ncu_table_start)) continue;
    auto row = split_csv(line);
    if (row.size() < (row_per_metric ? std::max(kernel, std::ranges::max(cells)) + 1 : heading.size())) continue;
    if (row[0].empty()) {
      if (!row_per_metric) units = std::move(row);
      continue;
    }
    const auto [position, added] = positions.try_emplace(row[0], launches.size());
    if (added) launches.push_back({row[kernel]});
    if (row_per_metric) {
      if (!row[cells[0]].empty()) raw.push_back({position->second, row[cells[0]], row[cells[1]], row[cells[2]]});
      continue;
    }
    for (std::size_t at = 0; at < heading.size(); ++at) {
      if (contains(heading[at], "__")) raw.push_back({position->second, heading[at], units[at], row[at]});
    }
  }

  // Attributes, such as a version, have no unit and follow no locale.
  std::optional<char> mark;
  for (auto each = raw.begin(); !mark && each != raw.end(); ++each) {
    if (!each->unit.empty()) mark = evident_mark(without_blanks(each->value));
  }
  for (auto& each : raw) {
    remove_prefix(launches[each.launch].measurements.emplace_back(
        Measurement{std::move(each.metric), std::move(each.unit), parse_localised_number(each.value, mark)}));
  }
  return launches;
}

}  // namespace warpsight
