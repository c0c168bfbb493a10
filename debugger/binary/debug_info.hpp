#pragma once

// A cubin's DWARF, read with libdw. What is corrupt is left out.
//
// libdw reads cubins, NVIDIA's inlined calls in the line table included, but doesn't apply their relocations. Until the
// driver loads it, every function's section starts at address 0, and only a relocation says which section an address
// is in. So libdw is given a copy in which each section has an address of its own.

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/binary/cubin.hpp"

struct Dwarf;

namespace warpsight::sass {

// The views last as long as the DebugInfo.
struct SourcePlace {
  std::string_view file;
  int line = 0;  // 0 where the compiler gives the code no line.
};

// It covers the code from `begin` up to `end`, which is none where the next row has the same address.
struct LineRow {
  Address begin = 0;
  Address end = 0;
  SourcePlace place;
  // In optimised code that was inlined: the position of the call's row, and the mangled name of what it called.
  std::optional<std::size_t> caller;
  std::string_view inlined_function;
};

struct InlinedCall {
  Address begin = 0;
  Address end = 0;
  std::string_view function;
  SourcePlace call;
};

class DebugInfo {
 public:
  // The cubin must outlive this.
  explicit DebugInfo(const Cubin& cubin);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;

  // The rows of the line table for one section of code, at the addresses that its symbols have.
  std::vector<LineRow> lines(std::uint32_t section) const;
  // A -G build inlines what is marked __forceinline__, but says so only in .debug_info. A call comes before those
  // inside it.
  std::vector<InlinedCall> inlined_calls(std::uint32_t section) const;
  // As a -G build records them for the function of that mangled name.
  std::vector<std::string> parameter_names(std::string_view function) const;

  // The line that declares each local variable in scope at `pc`. `inlining` says how many inlined calls deep the frame
  // is in its function.
  std::map<std::string, int> declarations(std::uint32_t section, Address pc, int inlining) const;

  // For reading variables and types. Null if the cubin has no DWARF.
  Dwarf* dwarf() const { return dwarf_.get(); }
  // The address at which dwarf() has the start of that section.
  Address start_of(std::uint32_t section) const;

 private:
  void relocate(std::uint32_t section);
  // From an address of dwarf() to that of the cubin's symbols. Empty if it is outside the section.
  std::optional<Address> in_section(std::uint32_t section, Address address) const;

  const Cubin& cubin_;
  std::string image_;
  ElfHandle elf_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

}  // namespace warpsight::sass
