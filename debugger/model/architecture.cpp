#include "debugger/model/architecture.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace warpsight {

std::optional<Architecture> parse_architecture(std::string_view text) {
  for (const std::string_view prefix : {"sm_", "compute_", "sm"}) {
    if (text.starts_with(prefix)) {
      text.remove_prefix(prefix.size());
      break;
    }
  }
  Architecture architecture;
  if (text.ends_with('a') || text.ends_with('f')) {
    architecture.reach = text.back() == 'a' ? Architecture::Reach::exact : Architecture::Reach::family;
    text.remove_suffix(1);
  }
  const auto dotted = parse_release(text);
  const auto number = dotted && dotted->minor < 10 ? dotted->major * 10 + dotted->minor : parse_unsigned(text);
  if (!number || *number < 10 || *number > 999) return std::nullopt;
  architecture.number = *number;
  return architecture;
}

std::string to_string(Architecture architecture, CodeKind kind) {
  using enum Architecture::Reach;
  return fmt::format("{}_{}{}", kind == CodeKind::ptx ? "compute" : "sm", architecture.number,
                     architecture.reach == exact    ? "a"
                     : architecture.reach == family ? "f"
                                                    : "");
}

bool runs_on(CodeKind kind, Architecture code, Architecture gpu) {
  if (code.reach == Architecture::Reach::exact) return code.number == gpu.number;
  const bool crosses_generations = kind == CodeKind::ptx && code.reach == Architecture::Reach::portable;
  return code.number <= gpu.number && (crosses_generations || code.number / 10 == gpu.number / 10);
}

std::optional<Release> parse_release(std::string_view text) {
  const auto parts = split(trim(text), '.');
  if (parts.size() != 2) return std::nullopt;
  const auto major = parse_unsigned(parts[0]);
  const auto minor = parse_unsigned(parts[1]);
  if (!major || !minor || *major > 999 || *minor > 999) return std::nullopt;
  return Release{static_cast<std::uint32_t>(*major), static_cast<std::uint32_t>(*minor)};
}

std::string to_string(Release release) { return fmt::format("{}.{}", release.major, release.minor); }

Release cuda_for_ptx(Release ptx) {
  // PTX 8.0 came with CUDA 12.0, and so on in step, except that CUDA 12.6 brought no new PTX.
  return {ptx.major + 4, ptx.minor + (ptx.major == 8 && ptx.minor >= 6 ? 1 : 0)};
}

}  // namespace warpsight
