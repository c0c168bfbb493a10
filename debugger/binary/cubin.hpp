#pragma once

// What a cubin's ELF structure says, with no help from nvdisasm. Any bytes may be given: nothing is read out of bounds
// and nothing is allocated by a size that the file merely claims.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/binary/elf_image.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/model/coordinates.hpp"

namespace warpsight::sass {

struct Symbol {
  std::string mangled;
  Address address = 0;  // In a relocated cubin, where it runs; else its offset in its section.
  std::uint64_t size = 0;
  std::uint32_t index = 0;    // In the symbol table.
  std::uint32_t section = 0;  // An optimised build puts a kernel's own copies of its callees in the kernel's section.
  bool is_kernel = false;

  std::string name() const { return demangle(mangled); }
  bool contains(Address pc) const { return pc - address < size; }
};

struct Parameter {
  std::uint32_t offset = 0;  // From the first parameter.
  std::uint32_t size = 0;
};

struct KernelLayout {
  std::optional<std::uint32_t> parameter_base;  // Of the first parameter, in constant bank 0.
  std::vector<Parameter> parameters;            // In order.
  std::uint64_t static_shared_bytes = 0;        // With the 1 KiB that some architectures reserve.
  std::optional<std::uint32_t> frame_bytes;
  std::optional<std::uint32_t> stack_bytes;  // With its callees. Empty if unknown, as with recursion.
  std::optional<std::uint32_t> registers;
};

struct Relocation {
  std::uint64_t offset = 0;  // In the section that it patches.
  std::uint32_t type = 0;
  Symbol symbol;
  std::optional<std::int64_t> addend;  // Empty when it is kept in the bytes to be patched.
};

class Cubin {
 public:
  // Fails unless `bytes` is a 64-bit ELF file for CUDA. They must outlive the view.
  explicit Cubin(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  const ElfHeader& header() const { return header_; }
  // 90 for sm_90.
  std::uint32_t architecture() const { return architecture_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Section* section(std::string_view name) const;

  // Those that have code here, ordered by address. Sizes are cut so that no two in a section overlap.
  const std::vector<Symbol>& functions() const { return functions_; }
  const std::vector<Symbol>& variables() const { return variables_; }
  // In a relocated cubin. Null if there is none.
  const Symbol* function_at(Address pc) const;
  const Symbol* function_named(std::string_view mangled) const;
  KernelLayout layout(const Symbol& function) const;
  std::vector<Relocation> relocations(std::uint32_t section) const;
  // For each indirect branch of a section, where it may go. All are offsets in the section.
  std::map<std::uint64_t, std::vector<std::uint64_t>> indirect_branches(std::uint32_t section) const;

 private:
  void read_symbols();
  Symbol symbol(std::uint32_t index) const;

  std::string_view bytes_;
  ElfHeader header_;
  std::uint32_t architecture_ = 0;
  std::vector<Section> sections_;
  std::string_view symbol_table_;
  std::string_view symbol_names_;
  std::vector<Symbol> functions_;
  std::vector<Symbol> variables_;
};

}  // namespace warpsight::sass
