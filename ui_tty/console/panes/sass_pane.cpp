#include "base/error.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/session/machine_state.hpp"
#include "ui_tty/console/panes/code_pane.hpp"

namespace warpsight::console {
namespace {

Code code_by_nvdisasm(const sass::Function& function) {
  Code code;
  code.function = sass::short_name(function.symbol.name());
  code.range = {function.symbol.address, function.symbol.size};
  for (const auto& instruction : function.instructions) {
    const auto frames = function.frames_at(instruction.address);
    auto text = instruction.text;
    // The margin has offsets, so a branch should too.
    if (const auto* const target = instruction.target(); target != nullptr && code.range.contains(target->value)) {
      const auto written = text.rfind("0x");
      if (written != std::string::npos)
        text = fmt::format("{}{:#06x}", text.substr(0, written), target->value - code.range.start);
    }
    code.add(std::move(text), {instruction.address}, leading_frame(frames));
  }
  return code;
}

Code code_by_gdb(Session& session, const Focus& focus, Address pc) {
  const auto instructions = disassemble_function(session, focus, pc);
  if (instructions.empty()) fail("There is no code at {:#x}.", pc);
  Code code;
  code.range = {instructions.front().address, instructions.back().address - instructions.front().address + 1};
  code.function =
      fmt::format("{}at {:#x}", std::holds_alternative<HostFocus>(focus) ? "host code " : "", code.range.start);
  for (const auto& instruction : instructions) {
    const Frame source{.file = instruction.file, .line = instruction.line};
    code.add(instruction.text, {instruction.address}, &source);
  }
  return code;
}

class SassPane : public CodePane {
  Code fetch(Session& session, const Focus& focus, Address pc) const override {
    if (const auto* const gpu = std::get_if<GpuFocus>(&focus)) {
      const auto snapshot = session.snapshot();
      const auto function = session.disassembler().function_at(*snapshot, gpu->slot.device, pc);
      if (function && function->instructions.empty()) fail("{}", function->missing);
      if (function) return code_by_nvdisasm(*function);
    }
    return code_by_gdb(session, focus, pc);
  }

  bool shows_offsets() const override { return true; }
};

}  // namespace

std::unique_ptr<Pane> make_sass_pane() { return std::make_unique<SassPane>(); }

}  // namespace warpsight::console
