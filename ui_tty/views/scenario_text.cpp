#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "ui_tty/views/output_view.hpp"
#include "ui_tty/views/scenario_view.hpp"

namespace warpsight {
namespace {

using scenario::Outcome;
using scenario::Verdict;

// The label on the first line, and the rest beneath its text.
void append_labelled(StyledText& text, std::string label, StyledText lines) {
  for (auto& line : lines) {
    line.insert(line.begin(), {label, Style::muted});
    text.push_back(std::move(line));
    label.assign(label.size(), ' ');
  }
}

void append_last_output(StyledText& text, std::string_view output) {
  constexpr std::size_t most_lines = 5;
  constexpr std::size_t most_columns = 200;
  const auto lines = split_lines(output);
  if (lines.empty()) return;
  text.emplace_back();
  text.push_back(
      {{lines.size() > most_lines ? "  The program's output ends:" : "  The program's output:", Style::muted}});
  for (auto at = lines.size() - std::min(lines.size(), most_lines); at < lines.size(); ++at) {
    text.push_back({{"    "}, {std::string(lines[at].substr(0, most_columns))}});
  }
}

Span verdict_label(Verdict verdict) {
  switch (verdict) {
    case Verdict::passed: return {"PASS  ", Style::good};
    case Verdict::unchecked: return {"RAN   ", Style::warning};
    case Verdict::skipped: return {"SKIP  ", Style::warning};
    case Verdict::failed: return {"FAIL  ", Style::bad};
    case Verdict::unusable: break;
  }
  return {"ERROR ", Style::bad};
}

std::string remark_on(const Outcome& outcome) {
  const auto runs = outcome.runs > 1 ? fmt::format("{} runs, ", outcome.runs) : "";
  switch (outcome.verdict) {
    case Verdict::passed:
      return fmt::format(" ({}, {}{:.1f} s)", counted(outcome.last_run.checks, "check"), runs, outcome.seconds);
    case Verdict::unchecked: return " checks nothing: it has no 'expect' line";
    case Verdict::skipped: return fmt::format(" ({})", outcome.reason);
    case Verdict::failed: return outcome.runs > 1 ? fmt::format(" (on run {})", outcome.runs) : "";
    case Verdict::unusable: break;
  }
  return {};
}

}  // namespace

StyledText mistakes_text(const Outcome& outcome) {
  StyledText text;
  for (const auto& [line, message] : outcome.mistakes) {
    const auto origin = outcome.path.string() + (line > 0 ? fmt::format(":{}:", line) : ":");
    text.push_back({{origin, Style::place}, {" " + message}});
  }
  return text;
}

StyledText failure_text(const Outcome& outcome) {
  const auto& failure = *outcome.last_run.failure;
  StyledText text{{{fmt::format("{}:{}:", outcome.path.string(), failure.line), Style::place},
                   {" " + failure.step.substr(0, failure.step.find('\n')), Style::heading}}};
  append_labelled(text, "  expected: ", styled(failure.expected));
  append_labelled(text, "  actual:   ", styled(failure.actual, Style::bad));
  for (const auto& output : failure.surroundings) {
    text.emplace_back();
    append_labelled(text, "  ", output_text(output));
  }
  append_last_output(text, outcome.last_run.program_output);
  return text;
}

StyledText outcome_text(const Outcome& outcome) {
  StyledText text{{verdict_label(outcome.verdict), {outcome.path.string()}, {remark_on(outcome), Style::muted}}};
  if (outcome.last_run.failure) {
    append(text, failure_text(outcome));
    text.emplace_back();
  }
  if (outcome.recording) {
    text.push_back(
        {{"      Recorded: ", Style::muted}, {"warpsight replay " + shell_quote(outcome.recording->string())}});
  }
  return text;
}

StyledText tally_text(const std::vector<Outcome>& outcomes) {
  const auto count = [&](Verdict verdict) { return std::ranges::count(outcomes, verdict, &Outcome::verdict); };
  auto tally = fmt::format("{} passed, {} failed, {} skipped", count(Verdict::passed), count(Verdict::failed),
                           count(Verdict::skipped));
  if (count(Verdict::unchecked) > 0) tally += fmt::format(", {} checked nothing", count(Verdict::unchecked));
  if (count(Verdict::unusable) > 0) tally += fmt::format(", {} could not be run", count(Verdict::unusable));
  return styled(tally, count(Verdict::failed) + count(Verdict::unusable) > 0 ? Style::bad : Style::heading);
}

}  // namespace warpsight
