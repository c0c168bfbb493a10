// The host's side of a hang: where the threads of each process are.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "debugger/diagnosis/processes/process_state.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "ui_tty/views/report_sections.hpp"

namespace warpsight::report_lines {
namespace {

constexpr std::size_t most_process_groups = 6;
constexpr std::size_t most_threads_of_process = 4;
constexpr std::size_t most_frames_of_thread = 5;
constexpr std::string_view stack_indent = "       ";

// The user's own frames, or where there are none, the innermost that have a name.
std::vector<Frame> frames_to_show(const ReportPage& page, const HostStack& stack) {
  auto frames = stack.python_frames.empty() ? stack.host_frames : stack.python_frames;
  if (page.full) {
    if (!stack.python_frames.empty()) frames.insert(frames.begin(), stack.host_frames.begin(), stack.host_frames.end());
    return frames;
  }
  const bool has_own = std::ranges::any_of(frames, is_user_code);
  std::erase_if(frames, [&](const Frame& frame) {
    // The agent's frames and the hashed names in CUDA's runtime say nothing about the job.
    const auto& name = frame.function;
    return has_own
               ? !is_user_code(frame)
               : name.empty() || name == "??" || name.starts_with("warpsight") || name.starts_with("libcudart_static_");
  });
  if (frames.size() > most_frames_of_thread) frames.resize(most_frames_of_thread);
  return frames;
}

void add_host_stack(StyledText& text, const ReportPage& page, const HostStack& stack,
                    const std::optional<std::string>& source_line) {
  const Frame* const own = user_frame(stack);
  for (const auto& frame : frames_to_show(page, stack)) {
    auto line = frame_spans(frame, page.full ? frame.function : readable_name(frame.function));
    line.insert(line.begin(), Span{std::string(stack_indent)});
    text.push_back(std::move(line));
    if (own != nullptr && frame == *own && source_line && frame.line) {
      text.push_back(source_spans(std::string(stack_indent), *frame.line, *source_line));
    }
  }
}

std::string describe_gpu(const JobProcess& process, bool several) {
  if (process.has_exited) return "exited";
  if (process.is_helper) return fmt::format("{} of process {}", several ? "children" : "a child", process.parent);
  if (process.kernel) return "in " + readable_name(process.kernel->name);
  if (process.is_advancing) return "at work";
  return process.gpu_examined ? "no kernel is running" : "its GPU was not examined";
}

StyledText process_group_lines(const ReportPage& page, const Report& report,
                               const std::vector<const JobProcess*>& group) {
  const auto& process = *group.front();
  auto title = processes::capitalised(processes::name_processes(group));
  if (group.size() == 1 && process.rank && !process.is_helper) title += fmt::format(" (process {})", process.pid);
  const bool several_hosts =
      std::ranges::any_of(report.processes, [&](const JobProcess& other) { return other.host != process.host; });
  if (group.size() == 1 && several_hosts) title += " on " + process.host;
  StyledText text{{{"  "}, {title + ": " + describe_gpu(process, group.size() > 1), Style::heading}}};
  if (process.suspect && report.processes.size() > 1) text.back().push_back({"  <- suspect", Style::bad});

  // A report that has the kernel's own threads has told who launched it.
  if (process.kernel && !process.kernel->launched_at.empty() && (!report.hang || report.hang->groups.empty())) {
    text.push_back({{"     It was launched from"}});
    add_host_stack(text, page, process.kernel->launched_at, process.kernel->source_line);
  }
  const auto shown = page.full ? process.threads.size() : std::min(process.threads.size(), most_threads_of_process);
  for (std::size_t at = 0; at < shown; ++at) {
    const auto& thread = process.threads[at];
    text.push_back({{fmt::format("     {} {}", processes::capitalised(processes::name_thread(process, thread)),
                                 processes::describe_activity(thread))}});
    add_host_stack(text, page, thread.stack, thread.source_line);
  }
  if (const auto hidden = process.threads.size() - shown; hidden > 0) {
    text.push_back({{fmt::format("     --full shows {}.", counted(hidden, "more thread")), Style::muted}});
  }
  return text;
}

}  // namespace

void add_processes(StyledText& text, const ReportPage& page, const Report& report) {
  const auto groups = processes::group_by_place(report.processes);
  const auto shown = page.full ? groups.size() : std::min(groups.size(), most_process_groups);
  for (std::size_t at = 0; at < shown; ++at) add_section(text, process_group_lines(page, report, groups[at]));
  if (shown < groups.size()) {
    add_section(text,
                styled(fmt::format("  --full shows {}.", counted(groups.size() - shown, "more group")), Style::muted));
  }
}

}  // namespace warpsight::report_lines
