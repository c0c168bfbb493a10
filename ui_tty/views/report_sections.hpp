#pragma once

// The sections that a report's text is put together from, and what they share.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ui_tty/views/report_view.hpp"

namespace warpsight::report_lines {

// Wraps the words to the page's width.
void add_paragraph(StyledText& text, const ReportPage& page, const std::string& indent, std::string_view words,
                   Style style = Style::plain);
// After a blank line, unless the section is empty.
void add_section(StyledText& text, StyledText section);

// report_places.cpp

// "take_rows<<<64,128>>>"
std::string launch_name(const Grid& grid);
// "faults.cu:39 in NAME"
Line frame_spans(const Frame& frame, const std::string& name);
// "39 | SOURCE"
Line source_spans(const std::string& indent, int number, const std::string& source);
// One clause for each frame from the leading one outwards, with recursion and a library's inner calls folded. With a
// grid, the kernel is named as launched.
std::vector<Line> stack_clauses(const ReportPage& page, const std::vector<Frame>& frames,
                                const std::optional<Grid>& grid);
// Joins them with commas, on as few lines as they fit on.
void add_clauses(StyledText& text, const ReportPage& page, const std::string& indent, const std::vector<Line>& clauses);
// The stack, the source line and the instruction.
StyledText place_lines(const ReportPage& page, const std::string& indent, const std::vector<Frame>& frames,
                       const std::optional<Grid>& grid, const std::optional<std::string>& source_line,
                       const std::string& instruction);

// report_groups.cpp

void add_groups(StyledText& text, const ReportPage& page, const Hang& hang);

// report_processes.cpp

// Where each process was, with those at the same places shown once.
void add_processes(StyledText& text, const ReportPage& page, const Report& report);

// report_launch.cpp

// "model.py:31 in mix launched take_rows<<<64,128>>>", which comes before the place in the kernel. Empty if the launch
// site isn't known.
StyledText launcher_lines(const ReportPage& page, const Report& report);
// What else is known of the host's side. It follows the evidence.
StyledText host_lines(const ReportPage& page, const Report& report);

}  // namespace warpsight::report_lines
