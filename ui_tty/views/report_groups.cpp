// The groups of threads in a hang.

#include <fmt/format.h>

#include "base/text.hpp"
#include "debugger/diagnosis/wording/wording.hpp"
#include "ui_tty/views/report_sections.hpp"

namespace warpsight::report_lines {
namespace {

constexpr std::size_t most_groups = 12;

StyledText group_lines(const ReportPage& page, const WaitGroup& group, std::size_t position, bool name_the_kernel) {
  const std::string indent(5, ' ');
  StyledText text;
  text.push_back({{fmt::format("{:>3}. ", position + 1), Style::muted},
                  {counted(group.thread_count, "thread") + " " + describe_wait(group), Style::heading}});
  if (group.suspect) text.back().push_back({"  <- suspect", Style::bad});
  add_paragraph(text, page, indent, describe_threads(group.members, group.grid));
  append(text, place_lines(page, indent, group.frames, name_the_kernel ? std::optional(group.grid) : std::nullopt,
                           group.source_line, group.instruction));
  for (const auto& note : group.notes) add_paragraph(text, page, indent, note);
  return text;
}

}  // namespace

void add_groups(StyledText& text, const ReportPage& page, const Hang& hang) {
  std::uint64_t hidden = 0;
  for (std::size_t at = 0; at < hang.groups.size(); ++at) {
    const auto& grid = hang.groups[at].grid;
    const auto* const before = at > 0 ? &hang.groups[at - 1].grid : nullptr;
    if (page.full || at < most_groups) {
      const bool new_kernel = before == nullptr || before->id != grid.id || before->device != grid.device;
      add_section(text, group_lines(page, hang.groups[at], at, new_kernel));
    } else {
      hidden += hang.groups[at].thread_count;
    }
  }
  if (hidden == 0) return;
  add_section(text, styled(fmt::format("  And {} in {}, which --full lists.", counted(hidden, "thread"),
                                       counted(hang.groups.size() - most_groups, "more group"))));
}

}  // namespace warpsight::report_lines
