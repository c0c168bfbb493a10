#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"
#include "ui_tty/views/profile_view.hpp"

namespace warpsight {
namespace {

constexpr auto flush_right = Align::right;

Span not_measured() { return {"-", Style::muted}; }

// "▇▇▇·····  33.3%"
Span percent_bar(std::optional<double> percent, bool unicode) {
  if (!percent) return not_measured();
  constexpr int width = 8;
  const auto filled = std::lround(std::clamp(*percent, 0.0, 100.0) * width / 100);
  std::string bar;
  for (int at = 0; at < width; ++at) bar += at < filled ? (unicode ? "█" : "#") : (unicode ? "░" : ".");
  return {fmt::format("{} {:5.1f}%", bar, *percent), Style::number};
}

// Three digits, and the suffix for its power of a thousand.
Span scaled(std::optional<double> amount, std::initializer_list<std::string_view> suffixes) {
  if (!amount) return not_measured();
  const auto* suffix = suffixes.begin();
  for (; *amount >= 999.5 && suffix + 1 != suffixes.end(); ++suffix) *amount /= 1000;
  const int decimals = suffix == suffixes.begin() || *amount >= 99.95 ? 0 : *amount >= 9.995 ? 1 : 2;
  return {fmt::format("{:.{}f}{}", *amount, decimals, *suffix)};
}

Span count_cell(std::optional<double> count) { return scaled(count, {"", "K", "M", "G", "T"}); }
Span bytes_cell(std::optional<double> bytes) { return scaled(bytes, {" B", " kB", " MB", " GB", " TB"}); }
Span time_cell(std::optional<double> nanoseconds) { return scaled(nanoseconds, {" ns", " us", " ms", " s"}); }
Span ratio_cell(std::optional<double> ratio) { return ratio ? Span{fmt::format("{:.2f}", *ratio)} : not_measured(); }

// Shortens names to fit a column. Names that are cut get a number, and given in full in `legend`.
std::vector<Span> kernel_labels(const GpuProfile& profile, StyledText& legend) {
  constexpr std::size_t longest = 28;
  std::vector<std::string> names;
  names.reserve(profile.kernels.size());
  for (const auto& kernel : profile.kernels) names.push_back(sass::short_name(kernel.name));
  std::vector<Span> labels;
  for (std::size_t at = 0; at < names.size(); ++at) {
    auto label = names[at];
    if (label.size() > longest || std::ranges::count(names, label) > 1) {
      const auto mark = fmt::format("[{}]", legend.size() + 1);
      const auto bare = label.substr(0, label.find('<', 1));
      label = bare.substr(bare.rfind(':') + 1, longest - mark.size() - 1) + " " + mark;
      legend.push_back({{mark + " " + profile.kernels[at].name, Style::muted}});
    }
    labels.push_back({label, Style::name});
  }
  return labels;
}

StyledText standard_tables(const GpuProfile& profile, bool unicode) {
  StyledText legend;
  const auto labels = kernel_labels(profile, legend);
  double total_time = 0;
  for (const auto& kernel : profile.kernels) total_time += kernel.value(metric::time).value_or(0);
  std::vector<Line> speed;
  std::vector<Line> caches;
  StyledText notes;
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const auto& kernel = profile.kernels[at];
    const auto time = kernel.value(metric::time);
    const auto share = time && total_time > 0 ? std::optional(100 * *time / total_time) : std::nullopt;
    speed.push_back({labels[at],
                     {with_commas(kernel.launches)},
                     time_cell(time),
                     percent_bar(share, unicode),
                     ratio_cell(kernel.value(metric::ipc)),
                     percent_bar(kernel.value(metric::occupancy), unicode),
                     bytes_cell(kernel.value(metric::dram_read)),
                     bytes_cell(kernel.value(metric::dram_written))});
    auto spread = ratio_cell(kernel.sectors_per_request());
    // The widest accesses, of 16 bytes a thread, fill 16 sectors when they lie together.
    if (kernel.sectors_per_request() > 16.5) {
      spread.style = Style::warning;
      notes.push_back(
          {labels[at],
           {fmt::format(" is not coalesced: a warp's access touches {:.0f} sectors of 32 bytes, where floats "
                        "side by side take 4.",
                        *kernel.sectors_per_request())}});
    }
    caches.push_back({labels[at], percent_bar(kernel.hit_percent(GpuCache::l1), unicode),
                      count_cell(kernel.value(metric::l1_hits)), count_cell(kernel.value(metric::l1_misses)),
                      percent_bar(kernel.hit_percent(GpuCache::l2), unicode), count_cell(kernel.value(metric::l2_hits)),
                      count_cell(kernel.value(metric::l2_misses)), spread});
  }
  auto text = table({{"KERNEL"},
                     {"LAUNCHES", flush_right},
                     {"TIME", flush_right},
                     {"SHARE"},
                     {"IPC", flush_right},
                     {"OCCUPANCY"},
                     {"DRAM READ", flush_right},
                     {"WRITTEN", flush_right}},
                    speed);
  for (auto part : {table({{"KERNEL"},
                           {"L1 HIT RATE"},
                           {"HITS", flush_right},
                           {"MISSES", flush_right},
                           {"L2 HIT RATE"},
                           {"HITS", flush_right},
                           {"MISSES", flush_right},
                           {"SECTORS/REQ", flush_right}},
                          caches),
                    legend, notes}) {
    if (!part.empty()) text.emplace_back();
    append(text, std::move(part));
  }
  return text;
}

std::string exact_figure(double value) {
  if (std::abs(value) >= 1e18 || value < 0) return fmt::format("{:.2f}", value);
  if (value == std::floor(value) || value >= 1e6) return with_commas(std::llround(value));
  return fmt::format("{:.2f}", value);
}

StyledText metric_tables(const GpuProfile& profile, bool unicode) {
  StyledText text;
  for (const auto& kernel : profile.kernels) {
    if (!text.empty()) text.emplace_back();
    text.push_back(
        {{kernel.name, Style::name},
         {fmt::format(": {} {}, {}", with_commas(kernel.launches), kernel.launches == 1 ? "launch" : "launches",
                      time_cell(kernel.value(metric::time)).text)}});
    std::vector<Line> rows;
    for (const auto& request : profile.asked) {
      const auto before = rows.size();
      for (const auto& each : kernel.measurements) {
        // ncu expands a pattern, and a name with no suffix, into several.
        const bool expanded = contains(request.ncu, ":")
                                  ? each.metric != metric::time
                                  : !contains(request.ncu, ".") && each.metric.starts_with(request.ncu + ".");
        if (each.metric != request.ncu && !expanded) continue;
        const bool renamed = request.asked != request.ncu;
        rows.push_back({{"  " + (renamed ? request.asked : each.metric)},
                        !each.value        ? not_measured()
                        : each.unit == "%" ? percent_bar(each.value, unicode)
                                           : Span{exact_figure(*each.value)},
                        {each.unit == "%" ? "" : each.unit},
                        {renamed ? each.metric : "", Style::muted}});
      }
      if (rows.size() == before) {
        rows.push_back(
            {{"  " + request.asked}, not_measured(), {}, {"not measured: see 'ncu --query-metrics'", Style::warning}});
      }
    }
    append(text, table({{}, {"", flush_right}, {}, {}}, rows));
  }
  return text;
}

void add_exit_note(StyledText& text, ExitStatus status) {
  if (!status.success()) append(text, styled("\nThe command " + status.describe() + ".", Style::warning));
}

}  // namespace

StyledText gpu_profile_text(const GpuProfile& profile, bool unicode) {
  auto text = profile.kernels.empty() ? styled("No kernel was measured: none ran, or none has the name asked for.")
              : profile.asked.empty() ? standard_tables(profile, unicode)
                                      : metric_tables(profile, unicode);
  for (const auto& problem : profile.problems) append(text, styled("ncu: " + problem, Style::warning));
  add_exit_note(text, profile.status);
  return text;
}

StyledText host_profile_text(const HostProfile& profile, bool unicode) {
  constexpr std::size_t most_functions = 20;
  auto text = styled(profile.source == HostProfile::Source::perf
                         ? "Sampled from the CPU's own counters by perf, so small counts are rough.\n"
                         : "Simulated by valgrind's cachegrind, since " + profile.why_not_perf + ".\n");
  text.emplace_back();
  std::vector<Line> rows;
  for (const auto& function : std::span(profile.functions).first(std::min(profile.functions.size(), most_functions))) {
    auto& row = rows.emplace_back();
    for (const auto& level : {function.first_level, function.last_level}) {
      row.insert(row.end(),
                 {percent_bar(level.hit_percent(), unicode), count_cell(level.hits()), count_cell(level.misses)});
    }
    row.push_back({function.name, Style::name});
  }
  append(text, table({{"L1 HIT RATE"},
                      {"HITS", flush_right},
                      {"MISSES", flush_right},
                      {"LAST LEVEL"},
                      {"HITS", flush_right},
                      {"MISSES", flush_right},
                      {"FUNCTION"}},
                     rows));
  if (profile.functions.size() > most_functions) {
    append(text,
           styled(counted(profile.functions.size() - most_functions, "more function") + " in --json.", Style::muted));
  }
  add_exit_note(text, profile.status);
  return text;
}

}  // namespace warpsight
