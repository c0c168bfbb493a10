#include "base/error.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/inspect/listing.hpp"
#include "debugger/sass/disassembler.hpp"
#include "ui_tty/console/panes/code_pane.hpp"

namespace warpsight::console {
namespace {

class PtxPane : public CodePane {
  Code fetch(Session& session, const Focus& focus, Address pc) const override {
    const auto* const gpu = std::get_if<GpuFocus>(&focus);
    if (gpu == nullptr) fail("The focus is not on a GPU thread.");
    const auto snapshot = session.snapshot();
    const auto image = snapshot->code_at(gpu->slot.device, pc);
    const auto function = image ? session.disassembler().function_at(*image, pc) : nullptr;
    if (!function) fail("The code at {:#x} is not at hand.", pc);
    const auto& symbol = function->symbol;

    Code code;
    code.function = sass::short_name(symbol.name());
    code.range = {symbol.address, symbol.size};
    const auto cubin = image->original.empty() ? image->relocated : image->original;
    for (auto& line : ptx_of(*session.machine(), cubin, symbol.mangled).lines) {
      for (auto& offset : line.offsets) offset += symbol.address;
      code.add(std::move(line.text), std::move(line.offsets), leading_frame(line.frames));
    }
    return code;
  }

  bool shows_offsets() const override { return false; }
};

}  // namespace

std::unique_ptr<Pane> make_ptx_pane() { return std::make_unique<PtxPane>(); }

}  // namespace warpsight::console
