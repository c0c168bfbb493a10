#pragma once

// Which code runs on which GPU.

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpsight {

enum class CodeKind { sass, ptx };

struct Architecture {
  // sm_100f runs on the later members of its family, and sm_90a on sm_90 alone.
  enum class Reach { portable, family, exact };

  std::uint32_t number = 0;  // 90 for sm_90.
  Reach reach = Reach::portable;

  auto operator<=>(const Architecture&) const = default;
};

// "sm_90a", "compute_90", "90" or "9.0".
std::optional<Architecture> parse_architecture(std::string_view text);
// "sm_90a", or for PTX "compute_90a".
std::string to_string(Architecture architecture, CodeKind kind = CodeKind::sass);

// Whether the driver can load code built for `code` on that GPU.
bool runs_on(CodeKind kind, Architecture code, Architecture gpu);

// Of CUDA, or of the PTX language.
struct Release {
  std::uint32_t major = 0;
  std::uint32_t minor = 0;

  auto operator<=>(const Release&) const = default;
};

// "13.0"
std::optional<Release> parse_release(std::string_view text);
std::string to_string(Release release);

// The first release of CUDA whose driver compiles this version of PTX.
Release cuda_for_ptx(Release ptx);

}  // namespace warpsight
