// The host's side of a report: who launched the kernel.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>

#include "base/text.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "ui_tty/views/report_sections.hpp"

namespace warpsight::report_lines {
namespace {

bool has_user_code(const std::vector<Frame>& frames) { return std::ranges::any_of(frames, is_user_code); }

// A framework puts frames of its own between the user's. `--full` and the JSON have them all.
std::vector<Frame> without_framework(std::vector<Frame> frames) {
  if (has_user_code(frames)) {
    std::erase_if(frames, std::not_fn(is_user_code));
  } else if (!std::ranges::all_of(frames, &std::string::empty, &Frame::function)) {
    std::erase_if(frames, [](const Frame& frame) { return frame.function.empty(); });
  }
  for (auto& frame : frames) {
    if (frame.function == "<module>") frame.function.clear();
  }
  return frames;
}

// "  (in cross_entropy)", for what the user's innermost frame called.
Line callee_note(const std::vector<Frame>& frames) {
  const auto own = std::ranges::find_if(frames, is_user_code);
  if (own == frames.begin() || own == frames.end()) return {};
  // These only pass a call on.
  const auto tells = [](const Frame& frame) {
    return !frame.function.starts_with('_') && !frame.function.starts_with('<');
  };
  const auto callee = std::find_if(std::make_reverse_iterator(own), frames.rend(), tells);
  if (callee == frames.rend() || callee->function.empty() || contains(callee->file, "/triton/")) return {};
  return {{fmt::format("  (in {})", unqualified_name(callee->function)), Style::muted}};
}

StyledText launch_stack_lines(const ReportPage& page, const std::vector<Frame>& all) {
  auto lines = stack_clauses(page, page.full ? all : without_framework(all), std::nullopt);
  if (!page.full) std::ranges::copy(callee_note(all), std::back_inserter(lines[0]));
  for (auto& line : lines) line.insert(line.begin(), Span{"    "});
  return lines;
}

// " (graph node 4, replay 9)", " (launch 151, stream 2)"
std::string launch_note(const LaunchSite& site) {
  std::vector<std::string> parts;
  if (site.graph) parts.push_back(fmt::format("graph node {}", site.graph->node));
  if (site.graph && site.graph->replay) parts.push_back("replay " + with_commas(*site.graph->replay));
  if (!site.graph && site.number) parts.push_back("launch " + with_commas(*site.number));
  if (!site.graph && site.stream.value_or(0) != 0) parts.push_back(describe_stream(*site.stream));
  return parts.empty() ? "" : " (" + join(parts, ", ") + ")";
}

Line first_clause(const ReportPage& page, const Frame& frame) {
  auto line = stack_clauses({page.width}, without_framework({frame}), std::nullopt).front();
  line.insert(line.begin(), Span{"  "});
  return line;
}

}  // namespace

StyledText launcher_lines(const ReportPage& page, const Report& report) {
  if (!report.launch_site || !report.grid) return {};
  const auto& site = *report.launch_site;
  const auto* const own = site.model_frame ? &*site.model_frame : user_frame(site.python_frames, site.host_frames);
  if (own == nullptr) return {};
  StyledText text{first_clause(page, *own)};
  text[0].insert(text[0].end(), {{site.model_frame ? " was compiled into " : " launched "},
                                 {launch_name(*report.grid), Style::name},
                                 {launch_note(site), Style::muted}});
  // Where the kernel is a library's, this is the only line of the user's own.
  const auto& source = site.model_frame ? site.model_line : site.source_line;
  if (source && (report.hang || !has_user_code(report.frames))) text.push_back(source_spans("  ", *own->line, *source));
  return text;
}

StyledText host_lines(const ReportPage& page, const Report& report) {
  StyledText text;
  if (!report.launch_site) return text;
  const auto& site = *report.launch_site;
  const auto add = [&](const std::string& title, const std::vector<Frame>& frames) {
    if (frames.empty()) return;
    text.push_back({{"  "}, {title, Style::heading}});
    append(text, launch_stack_lines(page, frames));
  };
  const auto add_stack = [&](const std::string& verb, const std::vector<Frame>& python,
                             const std::vector<Frame>& native) {
    add(verb + " from Python at", python);
    if (page.full || !has_user_code(python) || has_user_code(native)) add(verb + " from", native);
  };
  // A hang's report is long, and already leads with a stack of one frame.
  const bool is_repeated = report.hang && !page.full && !site.graph && site.python_frames.empty() &&
                           has_user_code(site.host_frames) && without_framework(site.host_frames).size() == 1;
  if (!is_repeated) add_stack(site.graph ? "Captured" : "Launched", site.python_frames, site.host_frames);
  if (site.graph) add_stack("Replayed", site.graph->replayed_at.python_frames, site.graph->replayed_at.host_frames);
  add("Python's main thread had got to", site.python_main_thread);
  return text;
}

}  // namespace warpsight::report_lines
