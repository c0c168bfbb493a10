#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"
#include "ui_tty/views/inspect_view.hpp"

namespace warpsight {
namespace {

Span debug_cell(std::optional<DebugLevel> level) {
  if (!level) return {"?", Style::muted};
  return {std::string(name_of(*level)), level == DebugLevel::none ? Style::muted : Style::good};
}

Line build_cells(const CodeUnit& unit, const std::optional<Resources>& resources) {
  Line cells{{to_string(unit.architecture, unit.kind), Style::place}, {unit.kind == CodeKind::ptx ? "PTX" : "SASS"}};
  const auto bytes = [](std::uint64_t count, bool heavy) {
    return Span{std::to_string(count), heavy ? Style::warning : count == 0 ? Style::muted : Style::plain};
  };
  if (resources && unit.relocatable) {
    cells.push_back({std::to_string(resources->registers)});
    cells.insert(cells.end(), 3, {"?", Style::muted});
  } else if (resources) {
    cells.push_back({std::to_string(resources->registers)});
    cells.push_back(bytes(resources->shared, false));
    cells.push_back(bytes(resources->local, resources->local >= heavy_local_bytes));
    cells.push_back(resources->stack ? bytes(*resources->stack, *resources->stack >= heavy_local_bytes)
                                     : Span{"unknown", Style::warning});
  } else {
    cells.insert(cells.end(), 4, {"-", Style::muted});
  }
  cells.push_back(debug_cell(unit.debug));
  return cells;
}

// The name comes last, since a template's can fill the screen.
StyledText kernel_table(const Inspection& inspection) {
  std::vector<Line> rows;
  for (const auto& [kernel, builds] : inspection.rows) {
    const auto first = rows.size();
    for (const auto& build : builds) {
      auto cells = build_cells(inspection.inventory().units[build.unit], build.resources);
      // Every file that instantiates a template has a copy of it.
      if (rows.size() == first || plain_text(cells) != plain_text(rows.back())) rows.push_back(std::move(cells));
    }
    constexpr std::size_t longest_with_parameters = 100;
    const auto& name = kernel->name;
    rows[first].push_back({name.size() > longest_with_parameters ? sass::short_name(name) : name, Style::name});
  }
  constexpr auto right = Align::right;
  return table({{"ARCH"},
                {"CODE"},
                {"REGS", right},
                {"SHARED", right},
                {"LOCAL", right},
                {"STACK", right},
                {"DEBUG"},
                {"KERNEL"}},
               rows);
}

StyledText warning_lines(const Inspection& inspection) {
  constexpr std::size_t most_warnings = 20;
  StyledText text;
  std::size_t count = 0;
  for (const auto& row : inspection.rows) {
    for (const auto& warning : warnings_about(*row.kernel)) {
      if (++count > most_warnings) continue;
      text.push_back(
          {{"Warning: ", Style::warning}, {sass::short_name(row.kernel->name), Style::name}, {": " + warning.message}});
    }
  }
  if (count > most_warnings) {
    append(text,
           styled(counted(count - most_warnings, "more warning") + ": narrow the list with --kernel.", Style::muted));
  }
  return text;
}

StyledText inspection_notes(const Inspection& inspection) {
  const auto& inventory = inspection.inventory();
  StyledText text;
  for (const auto& each : inspection.compatibility) {
    append(text, styled(describe(each), each.support == Support::native              ? Style::good
                                        : each.support == Support::compiled_from_ptx ? Style::warning
                                                                                     : Style::bad));
  }
  const auto note = [&](std::string_view sentence) { append(text, styled(sentence, Style::muted)); };
  if (inspection.compatibility.empty()) note("There is no GPU here. To ask whether it runs on one, use --arch sm_90.");
  if (!inspection.examined) note("Line information and recursion were not looked for: narrow the list with --kernel.");
  if (debug_level_of(inventory, inspection.kernels) == DebugLevel::none) {
    note("A fault in a kernel with no debug information can't be put on a line. -lineinfo costs no speed.");
  }
  if (std::ranges::any_of(inventory.units, &CodeUnit::relocatable)) {
    note("Relocatable code gets its final registers, shared and stack sizes when it is linked.");
  }
  return text;
}

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("_.$%:", {&letter, 1});
}

}  // namespace

StyledText inspection_text(const Inspection& inspection) {
  const auto& inventory = inspection.inventory();
  const auto all = find_kernels(inventory);
  if (all.empty()) return styled(describe_without_kernels(inventory, inspection.path));
  if (inspection.kernels.empty()) {
    return styled(fmt::format("No name matches among the {} in {}.", counted(all.size(), "kernel"), inspection.path));
  }
  const auto share = inspection.kernels.size() == all.size() ? "" : with_commas(inspection.kernels.size()) + " of ";
  StyledText text{{{inspection.path, Style::heading},
                   {fmt::format(": {}{} for {}", share, counted(all.size(), "kernel"),
                                join(architectures_of(inventory, inspection.kernels), ", "))}}};
  for (auto part : {inspection.rows.empty() ? StyledText() : kernel_table(inspection), warning_lines(inspection),
                    inspection_notes(inspection)}) {
    if (!part.empty()) text.emplace_back();
    append(text, std::move(part));
  }
  return text;
}

Line code_line_text(const ListingLine& line) {
  if (line.kind == ListingLine::Kind::label) return {{line.text, Style::place}};
  if (line.kind == ListingLine::Kind::directive) return {{line.text, Style::muted}};
  Line spans;
  std::string_view rest = line.text;
  if (rest.starts_with('@')) spans.push_back({std::string(take_word(rest)) + " ", Style::string});
  spans.push_back({std::string(take_word(rest)), Style::keyword});
  if (!rest.empty()) spans.push_back({" "});
  while (!rest.empty()) {
    const bool word = is_word_letter(rest[0]);
    const auto length = std::ranges::find(rest, !word, is_word_letter) - rest.begin();
    const bool number = std::isdigit(static_cast<unsigned char>(rest[0])) != 0;
    spans.push_back({std::string(rest.substr(0, length)), number ? Style::number : Style::plain});
    rest.remove_prefix(length);
  }
  return spans;
}

StyledText code_listing_text(const CodeListing& listing) {
  StyledText text{{{listing.name, Style::heading},
                   {fmt::format(": {} for {}", listing.kind == CodeKind::ptx ? "PTX" : "SASS",
                                to_string(listing.architecture, listing.kind))}},
                  {}};
  std::vector<Frame> shown;
  for (const auto& line : listing.lines) {
    if (!line.frames.empty() && line.frames != shown) {
      shown = line.frames;
      auto& source = text.emplace_back(Line{{place(shown[0]), Style::place}});
      if (line.source_line) source.push_back({"  " + std::string(trim(*line.source_line)), Style::name});
      for (const auto& caller : std::span(shown).subspan(1)) {
        source.push_back({"  inlined at " + place(caller), Style::muted});
      }
    }
    const bool has_offset = listing.kind == CodeKind::sass && !line.offsets.empty();
    auto& row = text.emplace_back(Line{{has_offset ? fmt::format("    {:04x}  ", line.offsets[0])
                                        : line.kind == ListingLine::Kind::label ? "  "
                                                                                : "    ",
                                        Style::muted}});
    std::ranges::move(code_line_text(line), std::back_inserter(row));
  }
  if (shown.empty()) append(text, styled("\nIt has no line information: build it with -lineinfo.", Style::muted));
  return text;
}

}  // namespace warpsight
