#include "ui_tty/views/doctor_view.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"
#include "debugger/json/json_document.hpp"

namespace warpsight {

StyledText finding_text(const doctor::Finding& finding) {
  constexpr std::array styles{Style::good, Style::warning, Style::bad, Style::muted};
  constexpr int name_width = 20;
  const auto indent = fmt::format("{:{}}", "", name_width + 6);
  StyledText text{{{fmt::format("{}  ", name_of(finding.status)), styles.at(static_cast<std::size_t>(finding.status))},
                   {fmt::format("{:{}}", finding.check, name_width), Style::name}}};
  for (const auto line : split_lines(finding.message)) {
    if (text.back().size() > 2) text.push_back({{indent}, {}});
    text.back().push_back({std::string(line), finding.status == doctor::Status::skip ? Style::muted : Style::plain});
  }
  if (!finding.cure.empty()) text.push_back({{indent}, {"Cure: ", Style::heading}, {finding.cure}});
  return text;
}

StyledText checkup_summary(const doctor::Checkup& checkup) {
  std::vector<std::string> working;
  std::vector<std::string> blocked;
  for (const auto& feature : checkup.features)
    (feature.blocked_by.empty() ? working : blocked).push_back(feature.description);
  StyledText text{{}, {{"Works: ", Style::good}, {join(working, ", ") + "."}}};
  if (!blocked.empty()) text.push_back({{"Doesn't work: ", Style::bad}, {join(blocked, ", ") + "."}});
  return text;
}

std::string checkup_document(const doctor::Checkup& checkup) {
  using Json = nlohmann::ordered_json;
  Json document{{"schema", 1}, {"ok", checkup.ok()}, {"checks", Json::array()}, {"features", Json::array()}};
  for (const auto& finding : checkup.findings) {
    document["checks"].push_back({{"name", finding.check},
                                  {"status", name_of(finding.status)},
                                  {"message", finding.message},
                                  {"cure", finding.cure.empty() ? Json() : Json(finding.cure)}});
  }
  for (const auto& feature : checkup.features) {
    document["features"].push_back(
        {{"name", feature.name}, {"works", feature.blocked_by.empty()}, {"blocked_by", feature.blocked_by}});
  }
  return json_document(document);
}

}  // namespace warpsight
