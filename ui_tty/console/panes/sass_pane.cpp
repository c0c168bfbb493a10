#include <fmt/format.h>

#include "debugger/session/function_code.hpp"
#include "ui_tty/console/panes/code_pane.hpp"

namespace warpsight::console {
namespace {

class SassPane : public CodePane {
  Code fetch(Session& session, const Focus& focus, Address pc) const override {
    const auto function = function_code(session, focus, pc);
    Code code;
    code.range = function.range;
    code.function = function.name;
    if (code.function.empty()) {
      code.function =
          fmt::format("{}at {:#x}", std::holds_alternative<HostFocus>(focus) ? "host code " : "", code.range.start);
    }
    for (auto [address, text, source, target] : function.instructions) {
      // The margin has offsets, so a branch should too.
      const auto written = text.rfind("0x");
      if (target && code.range.contains(*target) && written != std::string::npos) {
        text = fmt::format("{}{:#06x}", text.substr(0, written), *target - code.range.start);
      }
      code.add(std::move(text), {address}, &source);
    }
    return code;
  }

  bool shows_offsets() const override { return true; }
};

}  // namespace

std::unique_ptr<Pane> make_sass_pane() { return std::make_unique<SassPane>(); }

}  // namespace warpsight::console
