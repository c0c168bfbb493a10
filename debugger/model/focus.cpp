#include "debugger/model/focus.hpp"

#include <fmt/format.h>

namespace warpsight {

std::string describe(const Focus& focus) {
  if (const auto* host = std::get_if<HostFocus>(&focus)) return fmt::format("host thread {}", host->thread);
  const auto* gpu = std::get_if<GpuFocus>(&focus);
  if (gpu == nullptr) return "no thread";
  return fmt::format("kernel {}, grid {}, block {}, thread {}, device {}, sm {}, warp {}, lane {}", number(gpu->kernel),
                     number(gpu->grid), to_string(gpu->block), to_string(gpu->thread), number(gpu->slot.device),
                     number(gpu->slot.sm), number(gpu->slot.warp), number(gpu->lane));
}

}  // namespace warpsight
