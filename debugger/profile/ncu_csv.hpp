#pragma once

// Reads `ncu --csv`, whose numbers follow the locale that it ran in.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

// The first words of the table's heading.
constexpr std::string_view ncu_table_start = R"("ID","Process ID")";

struct Measurement {
  std::string metric;
  std::string unit;             // With no prefix: "byte", "ns".
  std::optional<double> value;  // Empty for "n/a", and for a metric that is no number.
};

struct MeasuredLaunch {
  std::string kernel;
  std::vector<Measurement> measurements;
};

// Takes the default page or the raw one, with any other lines around it. Empty if there is no table.
std::vector<MeasuredLaunch> parse_ncu_csv(std::string_view text);

// "8,391,424", "8.391.424", "8 391 424", "33,33". `decimal_mark` settles "1,024", which is otherwise a whole number:
// ncu prints two decimals.
std::optional<double> parse_localised_number(std::string_view text, std::optional<char> decimal_mark = std::nullopt);

}  // namespace warpsight
