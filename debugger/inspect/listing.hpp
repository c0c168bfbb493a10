#pragma once

// The SASS or PTX of one function, line by line, with the source that each line came from.

#include <string>
#include <string_view>
#include <vector>

#include "debugger/machine/sources.hpp"
#include "debugger/model/architecture.hpp"
#include "debugger/model/frame.hpp"

namespace warpsight {

struct ListingLine {
  enum class Kind { instruction, label, directive };

  Kind kind = Kind::instruction;
  std::string text;
  std::vector<Frame> frames;  // Files and lines alone, innermost first. Empty with no line table.
  // From the start of the function's section: the SASS instruction's own, or those made of this line of PTX.
  std::vector<Address> offsets;
  std::optional<std::string> source_line;  // Of the innermost frame, after add_source_lines.
};

struct CodeListing {
  std::string name;
  std::string mangled;
  CodeKind kind = CodeKind::sass;
  Architecture architecture;
  std::vector<ListingLine> lines;
};

// These take a cubin from a file, a dump or a live process, and fail with the cause.
CodeListing sass_of(Machine& machine, std::string_view cubin, std::string_view mangled);
// From the copy of the PTX that -lineinfo and -G leave in a cubin. It has `offsets`, so a PC can be found in it.
CodeListing ptx_of(Machine& machine, std::string_view cubin, std::string_view mangled);

void add_source_lines(CodeListing& listing, Sources& sources);

// For each of the kernels that reaches a recursive function among its private callees: the two mangled names. Starts
// nvdisasm only if one of them has such callees.
std::vector<std::pair<std::string, std::string>> find_recursion(Machine& machine, std::string_view cubin,
                                                                const std::vector<std::string>& kernels);

// Takes `nvdisasm -c -gi`, with or without -gp. A line of PTX appears as the last frame.
std::vector<ListingLine> parse_sass_listing(std::string_view text, std::string_view section);

// With the "a" or "f" that it was built for.
Architecture architecture_of_cubin(std::string_view cubin);

}  // namespace warpsight
