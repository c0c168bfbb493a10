// The host's side of a report: who launched the kernel.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "ui_tty/views/report_sections.hpp"

namespace warpsight::report_lines {
namespace {

// PyTorch puts two frames of its own between a module and the next. The JSON has them all.
bool is_framework_code(const Frame& frame) {
  return contains(frame.file, "-packages/torch/") || contains(frame.file, "-packages/triton/");
}

std::vector<Frame> without_framework(std::vector<Frame> frames) {
  if (!std::ranges::all_of(frames, is_framework_code)) std::erase_if(frames, is_framework_code);
  return frames;
}

StyledText launch_stack_lines(const ReportPage& page, const std::vector<Frame>& all) {
  const auto frames = page.full ? all : without_framework(all);
  auto lines = stack_clauses(page, frames, std::nullopt);
  if (!is_framework_code(frames[0]) && contains(all[0].file, "-packages/torch/"))
    lines[0].push_back({fmt::format("  (in {})", all[0].function), Style::muted});
  for (auto& line : lines) line.insert(line.begin(), Span{"    "});
  return lines;
}

}  // namespace

StyledText launcher_lines(const ReportPage& page, const Report& report) {
  if (!report.launch_site || !report.grid) return {};
  const auto& site = *report.launch_site;
  const auto frames = without_framework(site.python_frames.empty() ? site.host_frames : site.python_frames);
  if (frames.empty() || !is_user_code(*leading_frame(frames))) return {};
  auto line = stack_clauses({page.width}, frames, std::nullopt).front();
  line.insert(line.begin(), Span{"  "});
  line.insert(line.end(), {{" launched "}, {launch_name(*report.grid), Style::name}});
  return {line};
}

StyledText host_lines(const ReportPage& page, const Report& report) {
  StyledText text;
  if (!report.launch_site) return text;
  const auto add = [&](const std::string& title, const std::vector<Frame>& frames) {
    if (frames.empty()) return;
    text.push_back({{"  "}, {title, Style::heading}});
    append(text, launch_stack_lines(page, frames));
  };
  add("Launched from Python at", report.launch_site->python_frames);
  add("Launched from", report.launch_site->host_frames);
  add("Python's main thread had got to", report.launch_site->python_main_thread);
  return text;
}

}  // namespace warpsight::report_lines
