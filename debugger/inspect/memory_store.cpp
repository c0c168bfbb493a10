#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"
#include "debugger/inspect/code_store.hpp"
#include "debugger/inspect/listing.hpp"
#include "debugger/inspect/ptx.hpp"

namespace warpsight {
namespace {

void list_cubin(std::string_view bytes, InventoryBuilder& builder) {
  const sass::Cubin cubin(bytes);
  note_cubin(bytes, builder.add_unit({CodeKind::sass, architecture_of_cubin(bytes)}));
  for (const auto& function : cubin.functions()) {
    if (function.mangled.starts_with('$')) continue;
    const auto layout = cubin.layout(function);
    const auto* const local = cubin.section(".nv.local." + function.mangled);
    builder.add_routine(
        function.mangled, function.is_kernel,
        Resources{layout.registers.value_or(0), layout.static_shared_bytes, local != nullptr ? local->size : 0,
                  builder.last_unit()->relocatable ? std::optional(0U) : layout.stack_bytes});
  }
}

class MemoryStore : public CodeStore {
 public:
  explicit MemoryStore(std::vector<std::string> units) : units_(std::move(units)) {}

  Inventory list(const ListingProgress& /*progress*/) override {
    InventoryBuilder builder;
    for (const auto& unit : units_) {
      if (sass::elf_header(unit)) {
        list_cubin(unit, builder);
        continue;
      }
      builder.add_unit({.kind = CodeKind::ptx, .debug = DebugLevel::none});
      for (const auto line : split_lines(unit)) note_ptx_line(trim(line), builder);
    }
    return std::move(builder).finish();
  }

  std::map<std::size_t, std::string> read(const Inventory& /*inventory*/, const std::set<std::size_t>& units) override {
    std::map<std::size_t, std::string> found;
    for (const auto unit : units) found[unit] = units_.at(unit);
    return found;
  }

 private:
  std::vector<std::string> units_;
};

}  // namespace

std::unique_ptr<CodeStore> memory_store(std::vector<std::string> units) {
  return std::make_unique<MemoryStore>(std::move(units));
}

void note_cubin(std::string_view bytes, CodeUnit& unit) {
  const sass::Cubin cubin(bytes);
  const auto has = [&](std::string_view name) {
    const auto* const section = cubin.section(name);
    return section != nullptr && section->size > 0;
  };
  // Triton and clang write a .debug_info that holds no more than the inlined calls, and no registers to go with it.
  const bool full = unit.debug == DebugLevel::full || (has(".debug_info") && has(".nv_debug_info_reg_sass"));
  unit.debug = full ? DebugLevel::full : has(".debug_line") ? DebugLevel::lines : DebugLevel::none;
  unit.relocatable = cubin.header().is_relocatable;
}

}  // namespace warpsight
