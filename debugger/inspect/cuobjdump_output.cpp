#include "debugger/inspect/cuobjdump_output.hpp"

#include <elf.h>

#include <algorithm>

#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"
#include "debugger/inspect/ptx.hpp"

namespace warpsight {
namespace {

// "REG:24 STACK:UNKNOWN SHARED:0 LOCAL:0 CONSTANT[0]:536"
Resources parse_resources(std::string_view line) {
  Resources resources;
  while (!line.empty()) {
    const auto word = take_word(line);
    const auto value = parse_unsigned(word.substr(word.find(':') + 1));
    if (word.starts_with("REG:")) resources.registers = value.value_or(0);
    if (word.starts_with("STACK:")) resources.stack = value;
    if (word.starts_with("SHARED:")) resources.shared = value.value_or(0);
    if (word.starts_with("LOCAL:")) resources.local = value.value_or(0);
  }
  return resources;
}

// Past everything that the cubin at the start of `bytes` describes, so that no ELF file among its data is taken for
// the next.
std::size_t cubin_extent(std::string_view bytes) {
  const sass::Cubin cubin(bytes);
  std::size_t end = std::max<std::size_t>(SELFMAG, cubin.header().section_table);
  for (const auto& section : cubin.sections()) {
    if (!section.bytes.empty()) end = std::max<std::size_t>(end, section.offset + section.bytes.size());
  }
  return end;
}

}  // namespace

void CuobjdumpParser::feed(std::string_view bytes) {
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    if (partial_.empty()) {
      take_line(trim(bytes.substr(0, end)));
    } else if (partial_.size() + end <= longest_line) {
      take_line(trim(partial_.append(bytes.substr(0, end))));
    }
    partial_.clear();
    bytes.remove_prefix(end + 1);
  }
  if (partial_.size() <= longest_line) partial_ += bytes;
}

void CuobjdumpParser::take_line(std::string_view line) {
  if (line.starts_with("Fatbin ")) {
    in_lto_code_ = line == "Fatbin nvvm code:";
    in_unit_ = line == (kind_ == CodeKind::ptx ? "Fatbin ptx code:" : "Fatbin elf code:");
    if (in_unit_)
      builder_.add_unit({kind_}).debug = kind_ == CodeKind::ptx ? std::optional(DebugLevel::none) : std::nullopt;
    return;
  }
  if (in_lto_code_ && line.starts_with("arch = ")) {
    builder_.add_lto_code(parse_architecture(line.substr(7)).value_or(Architecture{}));
  }
  if (!in_unit_) return;
  auto& unit = *builder_.last_unit();
  if (line.starts_with("arch = ")) {
    unit.architecture = parse_architecture(line.substr(7)).value_or(Architecture{});
  } else if (line == "has debug info") {
    unit.debug = DebugLevel::full;
  } else if (kind_ == CodeKind::ptx) {
    note_ptx_line(line, builder_);
  } else if (line.starts_with("Function ") && line.ends_with(':')) {
    function_ = line.substr(9, line.size() - 10);
  } else if (line.starts_with("REG:")) {
    // Only a kernel has the constant bank that holds parameters.
    builder_.add_routine(function_, contains(line, "CONSTANT[0]:"), parse_resources(line));
    function_.clear();
  }
}

std::vector<std::string> parse_unit_names(std::string_view listing, CodeKind kind) {
  std::vector<std::string> names;
  for (const auto line : split_lines(listing)) {
    const auto colon = line.find(": ");
    if (line.starts_with(kind == CodeKind::ptx ? "PTX file" : "ELF file") && colon != std::string_view::npos) {
      names.emplace_back(line.substr(colon + 2));
    }
  }
  return names;
}

std::vector<std::string_view> split_units(std::string_view bytes, CodeKind kind) {
  const std::string_view mark = kind == CodeKind::ptx ? "\n.version " : ELFMAG;
  std::vector<std::string_view> units;
  auto start = bytes.starts_with(".version ") ? 0 : bytes.find(mark);
  while (start != std::string_view::npos) {
    bytes.remove_prefix(start);
    start = bytes.find(mark, kind == CodeKind::ptx ? 1 : cubin_extent(bytes));
    units.push_back(bytes.substr(0, start));
  }
  return units;
}

}  // namespace warpsight
