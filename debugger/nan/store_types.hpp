#pragma once

// A stored value has no type, but the instructions that may have computed it do.

#include <cstdint>

#include "debugger/nan/replay/module_code.hpp"

namespace warpsight::nan {

struct StoredType {
  // Bits of tool::WordType. None for an integer, and none for a plain copy, whose type the code doesn't show.
  std::uint32_t types = 0;
  // Integer instructions may have made the word, or changed it.
  bool is_altered = false;
  // It came through memory that holds other things too.
  bool is_mixed = false;

  bool is_certain() const;
};

// Of one 32-bit word of what the instruction stores.
StoredType stored_type(ModuleCode& code, CodePlace store, std::uint32_t word);

}  // namespace warpsight::nan
