#include "debugger/profile/host_counts.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace warpsight {
namespace {

// Which of our four counts each of cachegrind's events adds to. What misses the first level goes to the last.
unsigned counts_fed_by(std::string_view event) {
  if (event == "Dr" || event == "Dw") return 0b0001;
  if (event == "D1mr" || event == "D1mw") return 0b0110;
  return event == "DLmr" || event == "DLmw" ? 0b1000 : 0;
}

}  // namespace

std::optional<std::uint64_t> CacheCounts::hits() const {
  // Sampled counts can show more misses than accesses.
  return accesses && misses && *misses <= *accesses ? std::optional(*accesses - *misses) : std::nullopt;
}

std::optional<double> CacheCounts::hit_percent() const {
  return hits() && *accesses > 0 ? std::optional(100.0 * *hits() / *accesses) : std::nullopt;
}

void HostCounts::add_cachegrind(std::string_view text) {
  std::vector<unsigned> columns;
  std::array<std::uint64_t, 4>* function = nullptr;
  for (auto line : split_lines(text)) {
    if (line.starts_with("fn=")) {
      function = &counts_[std::string(line.substr(3))];
    } else if (const auto first = take_word(line); first == "events:") {
      columns.clear();
      while (!line.empty()) columns.push_back(counts_fed_by(take_word(line)));
    } else if (function != nullptr && parse_unsigned(first)) {
      for (auto column = columns.begin(); column != columns.end() && !line.empty(); ++column) {
        const auto count = parse_unsigned(take_word(line)).value_or(0);
        for (std::size_t at = 0; at < measured_.size(); ++at) {
          if ((*column >> at & 1) == 0) continue;
          function->at(at) += count;
          measured_.at(at) = true;
        }
      }
    }
  }
}

void HostCounts::add_perf_report(std::string_view text, const CacheEvents& events) {
  std::size_t event = events.size();
  for (const auto line : split_lines(text)) {
    if (line.starts_with("# Samples:")) {
      // 'cache-misses:u', or on a CPU with two kinds of core 'cpu_core/cache-misses/u'.
      event = std::ranges::find_if(events, [&](auto name) { return contains(line, name); }) - events.begin();
      if (event < events.size()) measured_.at(event) = true;
      continue;
    }
    const auto bar = line.find("|[.] ");
    const auto count = parse_unsigned(trim(line.substr(0, bar)));
    if (event == events.size() || bar == std::string_view::npos || !count) continue;
    const auto name = trim(line.substr(bar + 5));
    counts_[std::string(name.starts_with("0x") ? "???" : name)].at(event) += *count;
  }
}

std::vector<FunctionProfile> HostCounts::functions() const {
  std::vector<FunctionProfile> functions;
  for (const auto& [name, counts] : counts_) {
    const auto count = [&, &all = counts](std::size_t at) {
      return measured_.at(at) ? std::optional(all.at(at)) : std::nullopt;
    };
    if (std::ranges::max(counts) > 0) functions.push_back({name, {count(0), count(1)}, {count(2), count(3)}});
  }
  std::ranges::stable_sort(functions, std::greater(), [](const FunctionProfile& function) {
    return std::tuple(function.first_level.misses, function.last_level.misses, function.first_level.accesses);
  });
  return functions;
}

}  // namespace warpsight
