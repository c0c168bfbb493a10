// Where a thread is: its stack, its source line and its instruction.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "ui_tty/views/report_sections.hpp"

namespace warpsight::report_lines {
namespace {

constexpr std::size_t most_frames = 12;
constexpr std::size_t most_library_frames = 2;

std::string launch_extent(Extent extent) {
  return extent.y == 1 && extent.z == 1 ? std::to_string(extent.x) : to_string(extent);
}

// How often the `period` frames from `start` come in a row.
std::size_t repeats_at(const std::vector<Frame>& frames, std::size_t start, std::size_t period) {
  std::size_t end = start + period;
  const auto same = [](const Frame& a, const Frame& b) { return a.function == b.function && a.line == b.line; };
  while (end < frames.size() && same(frames[end], frames[end - period])) ++end;
  return (end - start) / period;
}

bool is_library_code(const Frame& frame) {
  const auto owner = owner_of(frame);
  return owner == CodeOwner::library || owner == CodeOwner::primitive;
}

// From the leading frame outwards: the user's frames, the innermost few of a library's algorithms, and the kernel.
std::vector<Frame> telling_frames(const std::vector<Frame>& frames) {
  std::vector<Frame> kept;
  std::size_t of_libraries = 0;
  for (const auto* frame = leading_frame(frames); frame != frames.data() + frames.size(); ++frame) {
    const bool tells = owner_of(*frame) == CodeOwner::library && ++of_libraries <= most_library_frames;
    if (tells || kept.empty() || !is_library_code(*frame) || frame == &frames.back()) {
      kept.push_back(*frame);
    } else {
      kept.back().inlined &= frame->inlined;
    }
  }
  return kept;
}

// Takes the place of the clauses in the middle of a deep stack.
void shorten(std::vector<Line>& clauses) {
  if (clauses.size() <= most_frames) return;
  const auto hidden = clauses.size() - most_frames + 1;
  clauses.erase(clauses.begin() + most_frames - 3, clauses.end() - 2);
  clauses.insert(clauses.end() - 2, Line{{fmt::format("through {}", counted(hidden, "more frame")), Style::muted}});
}

// "  (in atomicAdd)", for what the leading frame called, and how many of a library's frames are not shown.
std::string folded_frames_note(const std::vector<Frame>& frames) {
  const Frame* const leading = leading_frame(frames);
  if (leading == nullptr) return "";
  std::vector<std::string> notes;
  if (leading != frames.data() && !leading[-1].function.empty())
    notes.push_back("in " + (is_library_code(leading[-1]) ? unqualified_name : readable_name)(leading[-1].function));
  const auto hidden =
      std::ranges::count_if(frames, is_library_code) - std::ranges::count_if(telling_frames(frames), is_library_code);
  if (hidden > 1) notes.push_back(fmt::format("--full shows {} more frames", hidden));
  return notes.empty() ? "" : "  (" + join(notes, "; ") + ")";
}

}  // namespace

std::string launch_name(const Grid& grid) {
  if (volume(grid.blocks) == 0) return readable_name(grid.kernel);
  return fmt::format("{}<<<{},{}>>>{}", grid.kernel.empty() ? "a kernel" : readable_name(grid.kernel),
                     grid.blocks_known ? launch_extent(grid.blocks) : "?", launch_extent(grid.threads),
                     number(grid.device) != 0 ? fmt::format(" on GPU {}", number(grid.device)) : "");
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

Line source_spans(const std::string& indent, int number, const std::string& source) {
  const auto margin = fmt::format("{} | ", number);
  const auto room = widest_report_line - indent.size() - margin.size();
  const auto code = source.size() <= room ? std::string_view(source) : trim(source);
  return {{indent},
          {margin, Style::muted},
          {code.size() <= room ? std::string(code)
                               : std::string(code.substr(0, previous_character(code, room - 2))) + "..."}};
}

std::vector<Line> stack_clauses(const ReportPage& page, const std::vector<Frame>& all,
                                const std::optional<Grid>& grid) {
  constexpr std::size_t longest_cycle = 8;
  const auto frames = page.full || all.empty() ? all : telling_frames(all);
  std::vector<Line> clauses;
  const auto add = [&](std::size_t at) {
    const auto& function = frames[at].function;
    auto name = page.full ? sass::short_name(function) : readable_name(function);
    if (grid && !page.full && at + 1 == frames.size() && contains(grid->kernel, unqualified_name(function))) {
      name = launch_name(*grid);
    }
    auto& clause = clauses.emplace_back(frame_spans(frames[at], name));
    if (at != 0) clause.insert(clause.begin(), Span{frames[at - 1].inlined ? "inlined at " : "called from "});
  };
  for (std::size_t at = 0; at < frames.size();) {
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
  if (!page.full) shorten(clauses);
  if (grid && (clauses.empty() || !contains(plain_text(clauses.back()), launch_name(*grid)))) {
    clauses.push_back({{"in "}, {launch_name(*grid), Style::name}});
  }
  return clauses;
}

void add_clauses(StyledText& text, const ReportPage& page, const std::string& indent,
                 const std::vector<Line>& clauses) {
  for (const auto& clause : clauses) {
    if (&clause == &clauses.front()) {
      text.push_back({{indent}});
    } else if (plain_text(text.back()).size() + plain_text(clause).size() + 2 > page.width) {
      text.back().push_back({","});
      text.push_back({{indent + "  "}});
    } else {
      text.back().push_back({", "});
    }
    text.back().insert(text.back().end(), clause.begin(), clause.end());
  }
}

StyledText place_lines(const ReportPage& page, const std::string& indent, const std::vector<Frame>& frames,
                       const std::optional<Grid>& grid, const std::optional<std::string>& source_line,
                       const std::string& instruction) {
  StyledText text;
  add_clauses(text, page, indent, stack_clauses(page, frames, grid));
  std::size_t margin = 3;
  if (const Frame* const leading = leading_frame(frames); source_line && leading != nullptr && leading->line) {
    margin = std::to_string(*leading->line).size() + 1;
    text.push_back(source_spans(indent, *leading->line, *source_line));
  }
  if (!instruction.empty()) text.push_back({{indent + std::string(margin, ' ')}, {instruction, Style::keyword}});
  if (const auto note = page.full ? "" : folded_frames_note(frames); !note.empty()) {
    if (instruction.empty()) text.push_back({{indent}});
    text.back().push_back({note, Style::muted});
  }
  return text;
}

}  // namespace warpsight::report_lines
