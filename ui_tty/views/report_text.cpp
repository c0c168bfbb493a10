// The order of a report's sections, and those that every kind of report has.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "debugger/diagnosis/clusters.hpp"
#include "debugger/diagnosis/wording/wording.hpp"
#include "ui_tty/views/report_sections.hpp"

namespace warpsight {
namespace report_lines {

void add_paragraph(StyledText& text, const ReportPage& page, const std::string& indent, std::string_view words,
                   Style style) {
  for (auto rest : split_lines(words)) {
    while (rest.size() + indent.size() > page.width) {
      const auto blank = rest.rfind(' ', page.width - indent.size());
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

namespace {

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

StyledText origin_lines(const ReportPage& page, const NanOrigin& origin) {
  auto text = styled("  Made by", Style::heading);
  append(text, place_lines(page, "  ", origin.frames, std::nullopt, origin.source_line, origin.instruction));
  return text;
}

StyledText rival_lines(const ReportPage& page, const Rival& rival) {
  auto text = styled(fmt::format("  The {} of thread {}", rival.direction, to_string(rival.thread)), Style::heading);
  append(text, place_lines(page, "  ", rival.frames, std::nullopt, rival.source_line, ""));
  return text;
}

StyledText closing_lines(const ReportPage& page, const Report& report) {
  StyledText text;
  if (report.culprit && !report.culprit->reason.empty()) {
    const auto certainty = report.culprit->certainty;
    const auto* const word = certainty == Certainty::proven     ? "Proven: "
                             : certainty == Certainty::inferred ? "Inferred: "
                                                                : "Uncertain: ";
    add_paragraph(text, page, "  ", word + report.culprit->reason);
  }
  for (const auto& sentence : report.missing) add_paragraph(text, page, "  ", sentence, Style::warning);
  for (const auto& sentence : report.next_steps) {
    // A command to copy must stay on one line.
    const bool has_command = contains(sentence, "warpsight ");
    add_paragraph(text, has_command ? ReportPage{sentence.size() + 2} : page, "  ", sentence);
  }
  return text;
}

StyledText whole(const ReportPage& page, const Report& report) {
  const bool healthy =
      report.kind == ReportKind::running || report.kind == ReportKind::idle || report.kind == ReportKind::breakpoint;
  StyledText text{{{report.title, healthy ? Style::heading : Style::bad}}};
  if (!report.verdict.empty()) {
    // The first line is the one that people search logs for, so it is broken only where no screen would hold it.
    StyledText verdict;
    add_paragraph(verdict, {std::max(page.width, widest_report_line) - report.title.size()}, "  ", report.verdict,
                  Style::heading);
    verdict.front().front() = {": ", Style::heading};
    text.back().insert(text.back().end(), verdict.front().begin(), verdict.front().end());
    text.insert(text.end(), verdict.begin() + 1, verdict.end());
  }
  auto where = launcher_lines(page, report);
  const auto kernel = where.empty() ? report.grid : std::nullopt;
  if (!report.hang)
    append(where, place_lines(page, "  ", report.frames, kernel, report.source_line, report.instruction));
  add_section(text, std::move(where));
  if (report.hang) add_groups(text, page, *report.hang);
  add_processes(text, page, report);
  if (report.origin) add_section(text, origin_lines(page, *report.origin));
  if (report.rival) add_section(text, rival_lines(page, *report.rival));
  StyledText evidence;
  for (const auto& cause : report.causes) add_paragraph(evidence, page, "  ", cause.text, Style::heading);
  if (report.index) add_paragraph(evidence, page, "  ", describe(*report.index));
  const auto quotes_message = [&](const std::string& sentence) { return contains(sentence, report.message); };
  if (!quotes_message(report.verdict) && std::ranges::none_of(report.evidence, quotes_message)) {
    add_paragraph(evidence, page, "  ", report.message, Style::string);
  }
  for (const auto& sentence : report.evidence) add_paragraph(evidence, page, "  ", sentence);
  if (report.culprit && !(report.culprit->guilty | report.culprit->candidates).empty()) {
    evidence.push_back(lane_strip(*report.culprit));
  }
  add_section(text, std::move(evidence));
  add_section(text, host_lines(page, report));
  add_section(text, closing_lines(page, report));
  return text;
}

StyledText by_cause(const ReportPage& page, const std::vector<Report>& reports) {
  constexpr std::size_t most_sources = 8;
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
    add_paragraph(text, page, "",
                  fmt::format("== {}: {}{}", counted(cluster.reports.size(), "dump"), join(sources, ", "),
                              hidden == 0 ? "" : fmt::format(" and {} more", with_commas(hidden))),
                  Style::place);
    append(text, whole(page, reports[cluster.reports.front()]));
  }
  return text;
}

}  // namespace
}  // namespace report_lines

StyledText report_text(const Report& report, ReportPage page) {
  constexpr std::size_t narrowest = 24;
  page.width = std::max(page.width, narrowest);
  return report_lines::whole(page, report);
}

StyledText report_text(const Report& report, std::size_t width) { return report_text(report, ReportPage{width}); }

StyledText clustered_text(const std::vector<Report>& reports, ReportPage page) {
  return report_lines::by_cause(page, reports);
}

}  // namespace warpsight
