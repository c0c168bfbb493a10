#pragma once

// Reads what cuobjdump prints.

#include <string>
#include <string_view>
#include <vector>

#include "debugger/inspect/inventory.hpp"

namespace warpsight {

// Takes `cuobjdump -res-usage` for SASS, or `cuobjdump -ptx` for PTX, in pieces as they come: a large library gives
// hundreds of megabytes.
class CuobjdumpParser {
 public:
  // Far above the longest mangled names. Anything longer is dropped.
  static constexpr std::size_t longest_line = 1 << 20;

  explicit CuobjdumpParser(CodeKind kind) : kind_(kind) {}

  void feed(std::string_view bytes);
  InventoryBuilder& builder() { return builder_; }

 private:
  void take_line(std::string_view line);

  CodeKind kind_;
  InventoryBuilder builder_;
  std::string partial_;
  bool in_unit_ = false;
  bool in_lto_code_ = false;
  std::string function_;
};

// From `cuobjdump -lelf -lptx`, in order.
std::vector<std::string> parse_unit_names(std::string_view listing, CodeKind kind);

// Cubins, or texts of PTX, that were written one after another.
std::vector<std::string_view> split_units(std::string_view bytes, CodeKind kind);

}  // namespace warpsight
