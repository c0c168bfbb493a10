#include "debugger/inspect/listing.hpp"

#include <elf.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"
#include "debugger/inspect/ptx.hpp"

namespace warpsight {
namespace {

constexpr std::string_view embedded_ptx = ".nv_debug_ptx_txt";

// nvdisasm refuses many cubins that the driver has relocated, unless it is told that they have no relocations.
std::string without_relocations(const sass::Cubin& cubin) {
  std::string bytes(cubin.bytes());
  for (std::size_t index = 0; index < cubin.sections().size(); ++index) {
    const auto name = cubin.sections()[index].name;
    const auto at = cubin.header().section_table + index * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size);
    if ((name.starts_with(".rela.text.") || name.starts_with(".rel.text.")) && at < bytes.size() - 8) {
      std::fill_n(bytes.data() + at, 8, '\0');
    }
  }
  return bytes;
}

std::string disassemble(Machine& machine, const sass::Cubin& cubin, const std::vector<const sass::Symbol*>& functions,
                        std::vector<std::string> arguments) {
  std::vector<std::string> indexes;
  indexes.reserve(functions.size());
  for (const auto* function : functions) indexes.push_back(std::to_string(function->index));
  const auto scratch = machine.make_scratch();
  arguments.insert(arguments.begin(), {machine.require_tool("nvdisasm"), "-c", "-fun", join(indexes, ",")});
  arguments.push_back(scratch->write("code.cubin", cubin.bytes()));
  auto result = machine.run({arguments});
  if (contains(result.errors, "Relocation offset")) {
    scratch->write("code.cubin", without_relocations(cubin));
    result = machine.run({arguments});
  }
  if (!result.status.success()) fail("nvdisasm {}: {}", result.status.describe(), trim(result.errors));
  return std::move(result.output);
}

// The function that owns the section where this one's code is.
const sass::Symbol& owner_of(const sass::Cubin& cubin, std::string_view mangled) {
  if (mangled.starts_with('$')) mangled = mangled.substr(1, mangled.find('$', 1) - 1);
  const auto* function = cubin.function_named(mangled);
  if (function == nullptr) fail("The cubin has no function {}.", sass::demangle(mangled));
  return *function;
}

std::vector<ListingLine> sass_lines(Machine& machine, const sass::Cubin& cubin, const sass::Symbol& function,
                                    const std::vector<std::string>& flags) {
  auto lines = parse_sass_listing(disassemble(machine, cubin, {&function}, flags), ".text." + function.mangled);
  const auto first = std::ranges::find(lines, ListingLine::Kind::instruction, &ListingLine::kind);
  if (first == lines.end()) fail("nvdisasm gave no code for {}.", function.name());
  const Address start = first->offsets[0];
  for (auto& line : lines) {
    for (auto& offset : line.offsets) offset -= start;
  }
  return lines;
}

// File "/demo/faults.cu", line 39 inlined at "/demo/faults.cu", line 45. The next marker repeats the second half.
std::optional<Frame> parse_marker(std::string_view text) {
  constexpr std::string_view middle = "\", line ";
  const auto open = text.find('"');
  const auto close = text.find(middle);
  if (close == std::string_view::npos || open >= close) return std::nullopt;
  auto rest = text.substr(close + middle.size());
  const auto line = parse_unsigned(take_word(rest));
  if (!line || *line > INT32_MAX) return std::nullopt;
  return Frame{.file = std::string(text.substr(open + 1, close - open - 1)),
               .line = static_cast<int>(*line),
               .inlined = rest.starts_with("inlined")};
}

bool is_private_callee(const sass::Symbol& symbol, const sass::Symbol& kernel) {
  // The compiler's own helpers, for division and the like, don't recurse.
  return symbol.section == kernel.section && symbol.mangled.starts_with('$') &&
         !contains(symbol.mangled, "$__internal") && !contains(symbol.mangled, "$__cuda_");
}

// A function that can reach itself, if there is one.
std::optional<std::string> function_in_cycle(const std::vector<ListingLine>& lines) {
  std::map<std::string, std::set<std::string>> callees;
  std::string caller;
  for (const auto& line : lines) {
    if (line.kind == ListingLine::Kind::label && !line.text.starts_with('.')) {
      caller = line.text.substr(0, line.text.size() - 1);
    } else if (const auto open = line.text.find("`($"); open != std::string::npos && contains(line.text, "CALL.")) {
      callees[caller].insert(line.text.substr(open + 2, line.text.find(')', open) - open - 2));
    }
  }
  for (const auto& [function, direct] : callees) {
    std::set<std::string> reached;
    for (std::vector<std::string> todo(direct.begin(), direct.end()); !todo.empty();) {
      const auto next = std::move(todo.back());
      todo.pop_back();
      if (next == function) return function.substr(function.find('$', 1) + 1);
      const auto further = callees.find(next);
      if (reached.insert(next).second && further != callees.end()) {
        todo.insert(todo.end(), further->second.begin(), further->second.end());
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<ListingLine> parse_sass_listing(std::string_view text, std::string_view section) {
  std::vector<ListingLine> lines;
  std::vector<Frame> source;
  std::optional<Frame> ptx;
  bool inside = false;
  bool chain_open = false;
  for (auto line : split_lines(text)) {
    line = trim(line);
    if (auto operands = line; take_word(operands) == ".section") {
      inside = operands.substr(0, operands.find(',')) == section;
    } else if (!inside) {
      continue;
    } else if (line.starts_with("//##")) {
      auto frame = parse_marker(line);
      if (!frame) continue;
      if (frame->file.starts_with(embedded_ptx)) {
        ptx = std::move(frame);
        continue;
      }
      if (!chain_open) source.clear();
      chain_open = frame->inlined;
      source.push_back(std::move(*frame));
    } else if (const auto close = line.find("*/", 2); line.starts_with("/*") && close != std::string_view::npos) {
      const auto offset = parse_unsigned("0x" + std::string(line.substr(2, close - 2)));
      if (!offset) continue;
      auto instruction = trim(line.substr(close + 2));
      if (instruction.ends_with(';')) instruction = trim(instruction.substr(0, instruction.size() - 1));
      lines.push_back({ListingLine::Kind::instruction, std::string(instruction), source, {*offset}});
      if (ptx) lines.back().frames.push_back(*ptx);
      chain_open = false;
    } else if (line.ends_with(':') && !line.starts_with(".text.")) {
      lines.push_back({ListingLine::Kind::label, std::string(line)});
    }
  }
  return lines;
}

Architecture architecture_of_cubin(std::string_view bytes) {
  const sass::Cubin cubin(bytes);
  if (const auto* note = cubin.section(".note.nv.tkinfo")) {
    constexpr std::string_view flag = "-arch ";
    if (const auto at = note->bytes.find(flag); at != std::string_view::npos) {
      auto rest = note->bytes.substr(at + flag.size());
      const auto named = parse_architecture(take_word(rest));
      if (named && named->number == cubin.architecture()) return *named;
    }
  }
  // Before version 8 of the ABI there is no such note, and a flag says it.
  const bool exact = cubin.header().abi_version < 8 && (cubin.header().flags & 0x800) != 0;
  return {cubin.architecture(), exact ? Architecture::Reach::exact : Architecture::Reach::portable};
}

CodeListing sass_of(Machine& machine, std::string_view bytes, std::string_view mangled) {
  const sass::Cubin cubin(bytes);
  const auto& function = owner_of(cubin, mangled);
  CodeListing listing{function.name(), function.mangled, CodeKind::sass, architecture_of_cubin(bytes),
                      sass_lines(machine, cubin, function, {"-gi"})};
  // The padding after the last instruction.
  auto& lines = listing.lines;
  while (!lines.empty() && (lines.back().text == "NOP" || lines.back().kind == ListingLine::Kind::label)) {
    lines.pop_back();
  }
  return listing;
}

CodeListing ptx_of(Machine& machine, std::string_view bytes, std::string_view mangled) {
  const sass::Cubin cubin(bytes);
  const auto& function = owner_of(cubin, mangled);
  const auto wanted = mangled.starts_with('$') ? mangled.substr(mangled.find('$', 1) + 1) : mangled;
  // The device linker keeps one section for each file.
  for (const auto& section : cubin.sections()) {
    if (!section.name.starts_with(embedded_ptx)) continue;
    std::string text(section.bytes);
    std::ranges::replace(text, '\0', '\n');
    auto found = ptx_function(text, wanted);
    if (found.lines.empty()) continue;
    for (auto& made : sass_lines(machine, cubin, function, {"-gi", "-gp"})) {
      if (made.frames.empty() || made.frames.back().file != section.name) continue;
      const auto position = std::ranges::lower_bound(found.numbers, *made.frames.back().line);
      if (position == found.numbers.end() || *position != *made.frames.back().line) continue;
      auto& line = found.lines[position - found.numbers.begin()];
      made.frames.pop_back();
      if (line.offsets.empty()) line.frames = std::move(made.frames);
      line.offsets.push_back(made.offsets[0]);
    }
    return {sass::demangle(wanted), std::string(wanted), CodeKind::ptx, architecture_of_cubin(bytes),
            std::move(found.lines)};
  }
  fail("There is no PTX for {}. Build it with -lineinfo or -G, which keep a copy in the cubin.", function.name());
}

void add_source_lines(CodeListing& listing, Sources& sources) {
  for (auto& line : listing.lines) {
    if (!line.frames.empty()) line.source_line = sources.line(line.frames[0].file, line.frames[0].line.value_or(0));
  }
}

std::vector<std::pair<std::string, std::string>> find_recursion(Machine& machine, std::string_view bytes,
                                                                const std::vector<std::string>& kernels) {
  const sass::Cubin cubin(bytes);
  std::vector<const sass::Symbol*> callers;
  for (const auto& mangled : kernels) {
    const auto* kernel = cubin.function_named(mangled);
    if (kernel != nullptr &&
        std::ranges::any_of(cubin.functions(), [&](const auto& other) { return is_private_callee(other, *kernel); })) {
      callers.push_back(kernel);
    }
  }
  std::vector<std::pair<std::string, std::string>> found;
  if (callers.empty()) return found;
  const auto text = disassemble(machine, cubin, callers, {"-ndf"});
  for (const auto* kernel : callers) {
    // Parsing from the kernel's own section to the next keeps this linear.
    const auto section = ".text." + kernel->mangled;
    const auto start = text.find(".section\t" + section + ",");
    if (start == std::string::npos) continue;
    const auto part = std::string_view(text).substr(start, text.find(".section\t", start + 1) - start);
    if (auto function = function_in_cycle(parse_sass_listing(part, section))) {
      found.emplace_back(kernel->mangled, std::move(*function));
    }
  }
  return found;
}

}  // namespace warpsight
