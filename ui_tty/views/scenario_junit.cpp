#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "ui_tty/views/scenario_view.hpp"

namespace warpsight {
namespace {

// XML 1.0 has no way to write most control characters, nor U+FFFE and U+FFFF, nor bytes that aren't UTF-8.
std::string xml_text(std::string_view bytes) {
  const auto text = printable(bytes);
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto character = std::string_view(text).substr(at, 3);
    if (character == "\xef\xbf\xbe" || character == "\xef\xbf\xbf") {
      escaped += "\ufffd";
      at += 2;
      continue;
    }
    switch (text[at]) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += text[at];
    }
  }
  return escaped;
}

std::string junit_problem(std::string_view element, std::string_view message, const StyledText& details) {
  return fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", element, xml_text(message.substr(0, message.find('\n'))),
                     xml_text(render(details, false)));
}

std::string junit_case(const scenario::Outcome& outcome) {
  // CI servers refuse or truncate larger ones.
  constexpr std::size_t most_output = 256 << 10;
  auto xml = fmt::format(
      "    <testcase classname=\"warpsight\" name=\"{0}\" file=\"{0}\" assertions=\"{1}\" time=\"{2:.3f}\">\n",
      xml_text(outcome.path.string()), outcome.last_run.checks, outcome.seconds);
  if (const auto& failure = outcome.last_run.failure) {
    xml += junit_problem(
        "failure", fmt::format("line {}: expected {}, actual: {}", failure->line, failure->expected, failure->actual),
        failure_text(outcome));
  } else if (!outcome.mistakes.empty()) {
    xml += junit_problem("error", outcome.mistakes.front().message, mistakes_text(outcome));
  } else if (outcome.verdict == scenario::Verdict::skipped) {
    xml += fmt::format("      <skipped message=\"{}\"/>\n", xml_text(outcome.reason));
  }
  if (const std::string_view output = outcome.last_run.program_output; !output.empty()) {
    const auto dropped = output.size() - std::min(output.size(), most_output);
    xml += fmt::format("      <system-out>{}{}</system-out>\n",
                       dropped > 0 ? fmt::format("[{} left out]\n", byte_size(dropped)) : "",
                       xml_text(output.substr(dropped)));
  }
  if (outcome.verdict == scenario::Verdict::unchecked) xml += "      <system-err>It checks nothing.</system-err>\n";
  return xml + "    </testcase>\n";
}

}  // namespace

std::string junit_document(const std::vector<scenario::Outcome>& outcomes) {
  using scenario::Verdict;
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(outcomes, verdict, &scenario::Outcome::verdict);
  };
  double seconds = 0;
  std::string cases;
  for (const auto& outcome : outcomes) {
    seconds += outcome.seconds;
    cases += junit_case(outcome);
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="warpsight" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}">
    <properties><property name="warpsight.schema" value="1"/></properties>
{}  </testsuite>
</testsuites>
)",
                     outcomes.size(), count(Verdict::failed), count(Verdict::unusable), count(Verdict::skipped),
                     seconds, cases);
}

}  // namespace warpsight
