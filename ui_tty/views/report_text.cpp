#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/clusters.hpp"
#include "debugger/diagnosis/wording/wording.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight {
namespace report_lines {
namespace {

constexpr std::size_t longest_source_line = 400;
constexpr std::size_t longest_name = 72;
constexpr std::size_t most_frames = 12;
constexpr std::size_t most_groups = 12;

// Template arguments can run to pages. The JSON has them all.
std::string readable_name(std::string_view function) {
  auto name = sass::short_name(function);
  if (name.size() <= longest_name) return name;
  std::string brief;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '>' && depth == 1) brief += "...";
    if (letter == '>' && depth > 0) --depth;
    if (depth == 0) brief += letter;
    if (letter == '<') ++depth;
  }
  return brief;
}

std::string launch_extent(Extent extent) {
  return extent.y == 1 && extent.z == 1 ? std::to_string(extent.x) : to_string(extent);
}

std::string launch_name(const Grid& grid) {
  if (volume(grid.blocks) == 0) return readable_name(grid.kernel);
  return fmt::format("{}<<<{},{}>>>", grid.kernel.empty() ? "a kernel" : readable_name(grid.kernel),
                     grid.blocks_known ? launch_extent(grid.blocks) : "?", launch_extent(grid.threads));
}

void add_paragraph(StyledText& text, std::size_t page_width, const std::string& indent, std::string_view words,
                   Style style = Style::plain) {
  for (auto rest : split_lines(words)) {
    while (rest.size() + indent.size() > page_width) {
      const auto blank = rest.rfind(' ', page_width - indent.size());
      if (blank == std::string_view::npos || blank == 0) break;
      text.push_back({{indent}, {std::string(rest.substr(0, blank)), style}});
      rest.remove_prefix(blank + 1);
    }
    text.push_back({{indent}, {std::string(rest), style}});
  }
}

void add_section(StyledText& text, StyledText section) {
  if (section.empty()) return;
  text.emplace_back();
  append(text, std::move(section));
}

Line frame_spans(const Frame& frame, const std::string& name) {
  Line line;
  if (!place(frame).empty()) {
    line.push_back({place(frame), Style::place});
  } else if (frame.pc) {
    line.push_back({fmt::format("{:#x}", *frame.pc), Style::place});
  }
  if (name.empty()) return line.empty() ? Line{{"an unknown place"}} : line;
  if (!line.empty()) line.push_back({" in "});
  line.push_back({name, Style::name});
  return line;
}

// How often the `period` frames from `start` come in a row.
std::size_t repeats_at(const std::vector<Frame>& frames, std::size_t start, std::size_t period) {
  std::size_t end = start + period;
  const auto same = [](const Frame& a, const Frame& b) { return a.function == b.function && a.line == b.line; };
  while (end < frames.size() && same(frames[end], frames[end - period])) ++end;
  return (end - start) / period;
}

// One clause for each frame from `first` outwards, with recursion folded.
std::vector<Line> stack_clauses(const std::vector<Frame>& frames, std::size_t first, const std::optional<Grid>& grid) {
  constexpr std::size_t longest_cycle = 8;
  std::vector<Line> clauses;
  const auto add = [&](std::size_t at) {
    const auto& function = frames[at].function;
    auto name = readable_name(function);
    if (grid && at + 1 == frames.size() && (name.empty() || contains(grid->kernel, name.substr(0, name.find('<'))))) {
      name = launch_name(*grid);
    }
    auto& clause = clauses.emplace_back(frame_spans(frames[at], name));
    if (at != first) clause.insert(clause.begin(), Span{frames[at - 1].inlined ? "inlined at " : "called from "});
  };
  for (std::size_t at = first; at < frames.size();) {
    std::size_t period = 1;
    while (period <= longest_cycle && repeats_at(frames, at, period) < 3) ++period;
    if (period > longest_cycle) {
      add(at++);
      continue;
    }
    const auto repeats = repeats_at(frames, at, period);
    for (std::size_t step = 0; step < period; ++step) add(at + step);
    const auto what = period == 1 ? std::string() : fmt::format("these {} frames ", period);
    clauses.back().push_back({fmt::format(" ({}{} times)", what, with_commas(repeats)), Style::warning});
    at += period * repeats;
  }
  if (clauses.size() > most_frames) {
    const auto hidden = clauses.size() - most_frames + 1;
    clauses.erase(clauses.begin() + most_frames - 3, clauses.end() - 2);
    clauses.insert(clauses.end() - 2, Line{{fmt::format("through {}", counted(hidden, "more frame")), Style::muted}});
  }
  if (grid && (clauses.empty() || !contains(plain_text(clauses.back()), launch_name(*grid)))) {
    clauses.push_back({{"in "}, {launch_name(*grid), Style::name}});
  }
  return clauses;
}

void add_clauses(StyledText& text, std::size_t page_width, const std::string& indent,
                 const std::vector<Line>& clauses) {
  for (const auto& clause : clauses) {
    if (&clause == &clauses.front()) {
      text.push_back({{indent}});
    } else if (plain_text(text.back()).size() + plain_text(clause).size() + 2 > page_width) {
      text.back().push_back({","});
      text.push_back({{indent + "  "}});
    } else {
      text.back().push_back({", "});
    }
    text.back().insert(text.back().end(), clause.begin(), clause.end());
  }
}

StyledText place_lines(std::size_t page_width, const std::string& indent, const std::vector<Frame>& frames,
                       const std::optional<Grid>& grid, const std::optional<std::string>& source_line,
                       const std::string& instruction) {
  StyledText text;
  const Frame* const leading = leading_frame(frames);
  const std::size_t first = leading != nullptr ? leading - frames.data() : 0;
  add_clauses(text, page_width, indent, stack_clauses(frames, first, grid));
  std::size_t margin = 3;
  if (source_line && leading != nullptr && leading->line) {
    const auto line_number = std::to_string(*leading->line);
    margin = line_number.size() + 1;
    text.push_back({{indent}, {line_number + " | ", Style::muted}, {source_line->substr(0, longest_source_line)}});
  }
  if (!instruction.empty()) text.push_back({{indent + std::string(margin, ' ')}, {instruction, Style::keyword}});
  if (first > 0 && !frames[first - 1].function.empty()) {
    if (instruction.empty()) text.push_back({{indent}});
    text.back().push_back({fmt::format("  (in {})", readable_name(frames[first - 1].function)), Style::muted});
  }
  return text;
}

Line lane_strip(const Culprit& culprit) {
  Line line{{"  lanes  "}};
  for (const auto lane : LaneMask::all().lanes()) {
    if (culprit.guilty.has(lane)) {
      line.push_back({"X", Style::bad});
    } else if (culprit.candidates.has(lane)) {
      line.push_back({"?", Style::warning});
    } else {
      line.push_back({culprit.present.empty() || culprit.present.has(lane) ? "." : "_", Style::muted});
    }
  }
  std::vector<std::string> key;
  if (!culprit.candidates.empty()) key.emplace_back("? may be guilty");
  if (contains(plain_text(line), "_")) key.emplace_back("_ took no part");
  if (!key.empty()) line.push_back({"  (" + join(key, ", ") + ")", Style::muted});
  return line;
}

StyledText group_lines(std::size_t page_width, const WaitGroup& group, std::size_t position, bool name_the_kernel) {
  const std::string indent(5, ' ');
  StyledText text;
  text.push_back({{fmt::format("{:>3}. ", position + 1), Style::muted},
                  {counted(group.thread_count, "thread") + " " + describe_wait(group), Style::heading}});
  if (group.suspect) text.back().push_back({"  <- suspect", Style::bad});
  add_paragraph(text, page_width, indent, describe_threads(group.members, group.grid));
  append(text, place_lines(page_width, indent, group.frames, name_the_kernel ? std::optional(group.grid) : std::nullopt,
                           group.source_line, group.instruction));
  for (const auto& note : group.notes) add_paragraph(text, page_width, indent, note);
  return text;
}

void add_groups(StyledText& text, std::size_t page_width, const Hang& hang) {
  std::uint64_t hidden = 0;
  for (std::size_t at = 0; at < hang.groups.size(); ++at) {
    const auto& grid = hang.groups[at].grid;
    const auto* const before = at > 0 ? &hang.groups[at - 1].grid : nullptr;
    if (at < most_groups) {
      const bool new_kernel = before == nullptr || before->id != grid.id || before->device != grid.device;
      add_section(text, group_lines(page_width, hang.groups[at], at, new_kernel));
    } else {
      hidden += hang.groups[at].thread_count;
    }
  }
  if (hidden == 0) return;
  add_section(text, styled(fmt::format("  And {} in {}, which --json lists.", counted(hidden, "thread"),
                                       counted(hang.groups.size() - most_groups, "more group"))));
}

StyledText rival_lines(std::size_t page_width, const Rival& rival) {
  auto text = styled(fmt::format("  The {} of thread {}", rival.direction, to_string(rival.thread)), Style::heading);
  append(text, place_lines(page_width, "  ", rival.frames, std::nullopt, rival.source_line, ""));
  return text;
}

// PyTorch puts two frames of its own between a module and the next. The JSON has them all.
bool is_framework_code(const Frame& frame) {
  return contains(frame.file, "-packages/torch/") || contains(frame.file, "-packages/triton/");
}

StyledText launch_stack_lines(const std::vector<Frame>& all) {
  auto frames = all;
  if (!std::ranges::all_of(all, is_framework_code)) std::erase_if(frames, is_framework_code);
  auto lines = stack_clauses(frames, leading_frame(frames) - frames.data(), std::nullopt);
  if (!is_framework_code(frames[0]) && contains(all[0].file, "-packages/torch/"))
    lines[0].push_back({fmt::format("  (in {})", all[0].function), Style::muted});
  for (auto& line : lines) line.insert(line.begin(), Span{"    "});
  return lines;
}

StyledText launch_site_lines(const LaunchSite& site) {
  StyledText text;
  const auto add = [&](const std::string& title, const std::vector<Frame>& frames) {
    if (frames.empty()) return;
    text.push_back({{"  "}, {title, Style::heading}});
    append(text, launch_stack_lines(frames));
  };
  add("Launched from Python at", site.python_frames);
  add("Launched from", site.host_frames);
  add("Python's main thread had got to", site.python_main_thread);
  return text;
}

StyledText closing_lines(std::size_t page_width, const Report& report) {
  StyledText text;
  if (report.culprit && !report.culprit->reason.empty()) {
    const auto certainty = report.culprit->certainty;
    const auto* const word = certainty == Certainty::proven     ? "Proven: "
                             : certainty == Certainty::inferred ? "Inferred: "
                                                                : "Uncertain: ";
    add_paragraph(text, page_width, "  ", word + report.culprit->reason);
  }
  for (const auto& sentence : report.missing) add_paragraph(text, page_width, "  ", sentence, Style::warning);
  // Not wrapped, since they end in commands to copy.
  for (const auto& sentence : report.next_steps) text.push_back({{"  " + sentence}});
  return text;
}

StyledText whole(std::size_t page_width, const Report& report) {
  const bool healthy =
      report.kind == ReportKind::running || report.kind == ReportKind::idle || report.kind == ReportKind::breakpoint;
  StyledText text{{{report.title, healthy ? Style::heading : Style::bad}}};
  if (!report.verdict.empty()) text.back().push_back({": " + report.verdict, Style::heading});
  if (report.hang) {
    add_groups(text, page_width, *report.hang);
  } else {
    add_section(text,
                place_lines(page_width, "  ", report.frames, report.grid, report.source_line, report.instruction));
  }
  if (report.rival) add_section(text, rival_lines(page_width, *report.rival));
  StyledText evidence;
  for (const auto& cause : report.causes) add_paragraph(evidence, page_width, "  ", cause.text, Style::heading);
  const auto quotes_message = [&](const std::string& sentence) { return contains(sentence, report.message); };
  if (!quotes_message(report.verdict) && std::ranges::none_of(report.evidence, quotes_message)) {
    add_paragraph(evidence, page_width, "  ", report.message, Style::string);
  }
  for (const auto& sentence : report.evidence) add_paragraph(evidence, page_width, "  ", sentence);
  if (report.culprit && !(report.culprit->guilty | report.culprit->candidates).empty()) {
    evidence.push_back(lane_strip(*report.culprit));
  }
  add_section(text, std::move(evidence));
  if (report.launch_site) add_section(text, launch_site_lines(*report.launch_site));
  add_section(text, closing_lines(page_width, report));
  return text;
}

StyledText by_cause(const std::vector<Report>& reports) {
  constexpr std::size_t most_sources = 8;
  constexpr std::size_t page_width = report_width;
  const auto clusters = cluster_reports(reports);
  StyledText text = styled(counted(reports.size(), "dump") + ", " + counted(clusters.size(), "cause"), Style::heading);
  std::vector<Line> rows;
  for (const auto& cluster : clusters) {
    rows.push_back({{"  " + with_commas(cluster.reports.size()), Style::number}, {cluster.signature}});
  }
  append(text, table({{"", Align::right}, {""}}, rows));
  for (const auto& cluster : clusters) {
    std::vector<std::string> sources;
    for (const auto at : cluster.reports) {
      if (sources.size() < most_sources) sources.push_back(reports[at].source);
    }
    const auto hidden = cluster.reports.size() - sources.size();
    text.emplace_back();
    add_paragraph(text, page_width, "",
                  fmt::format("== {}: {}{}", counted(cluster.reports.size(), "dump"), join(sources, ", "),
                              hidden == 0 ? "" : fmt::format(" and {} more", with_commas(hidden))),
                  Style::place);
    append(text, whole(page_width, reports[cluster.reports.front()]));
  }
  return text;
}

}  // namespace
}  // namespace report_lines

StyledText report_text(const Report& report, std::size_t width) {
  constexpr std::size_t narrowest = 24;
  return report_lines::whole(std::max(width, narrowest), report);
}

StyledText clustered_text(const std::vector<Report>& reports) { return report_lines::by_cause(reports); }

}  // namespace warpsight
