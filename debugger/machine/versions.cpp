#include "debugger/machine/versions.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "base/text.hpp"

namespace warpsight {
namespace {

constexpr auto version_ranges = std::to_array<VersionRange>({
    {Capability::separate_debugger_library,
     Component::driver,
     {11, 8},
     std::nullopt,
     "",
     "cuda-gdb's release notes for 11.8, on its new back end"},
    {Capability::lightweight_dump_switch,
     Component::driver,
     {0, 0},
     Release{13, 0},
     "",
     "cuda-gdb's release notes for 13.0, on CUDA_ENABLE_LIGHTWEIGHT_COREDUMP"},
    {Capability::dump_flags,
     Component::driver,
     {12, 4},
     std::nullopt,
     "A light dump has no shared or local memory either.",
     "CUDBGCoredumpGenerationFlags is in cudadebugger.h of 12.4, and not in that of 12.2"},
    {Capability::exception_in_dump_header,
     Component::driver,
     {12, 5},
     std::nullopt,
     "A dump may give the faulting instruction without the kind of exception.",
     "cudacoredump.h, CudbgSmTableEntry: since driver r555"},
    {Capability::cluster_size_in_dump,
     Component::driver,
     {12, 7},
     std::nullopt,
     "",
     "cudacoredump.h, CudbgCTATableEntry: since driver r565"},
    {Capability::attach_under_wsl,
     Component::driver,
     {11, 8},
     Release{13, 1},
     "",
     "cuda-gdb's release notes for 11.8, and the known issues in its manual for 13.3"},
    {Capability::tested_cuda_gdb,
     Component::cuda_gdb,
     {12, 2},
     std::nullopt,
     "It is older than any that warpsight is tested with.",
     "./dev test-versions"},
    {Capability::cubins_of_cuda_13,
     Component::cuda_gdb,
     {12, 9},
     std::nullopt,
     "It may refuse code that CUDA 13 has built, or a dump of it.",
     "cuda-gdb 12.2 refuses a cubin of ABI 8, 12.4 warns of it, and 12.9 reads it"},
    {Capability::constant_banks,
     Component::cuda_gdb,
     {12, 3},
     std::nullopt,
     "Constant memory can't be read, apart from the kernel's parameters.",
     "cuda-gdb's release notes for 12.3, on $_cuda_const_bank"},
    {Capability::exception_after_exit,
     Component::cuda_gdb,
     {12, 5},
     std::nullopt,
     "It misses a fault whose warp has exited.",
     "cuda-gdb's release notes for 12.5"},
    {Capability::save_dump,
     Component::cuda_gdb,
     {12, 7},
     std::nullopt,
     "It can't save a GPU core dump.",
     "cuda-gdb's release notes for 12.7, and 'help generate-core-file' in 12.4 and 12.9"},
});

// From the CUDA toolkit's release notes, and from the drivers' own nvidia-smi.
constexpr auto driver_branches = std::to_array<std::pair<std::uint64_t, Release>>({{450, {11, 0}},
                                                                                   {470, {11, 4}},
                                                                                   {520, {11, 8}},
                                                                                   {525, {12, 0}},
                                                                                   {530, {12, 1}},
                                                                                   {535, {12, 2}},
                                                                                   {545, {12, 3}},
                                                                                   {550, {12, 4}},
                                                                                   {555, {12, 5}},
                                                                                   {560, {12, 6}},
                                                                                   {565, {12, 7}},
                                                                                   {570, {12, 8}},
                                                                                   {575, {12, 9}},
                                                                                   {580, {13, 0}},
                                                                                   {590, {13, 1}},
                                                                                   {595, {13, 2}},
                                                                                   {610, {13, 3}}});

}  // namespace

std::span<const VersionRange> version_table() { return version_ranges; }

const VersionRange& range_of(Capability capability) {
  return *std::ranges::find(version_ranges, capability, &VersionRange::capability);
}

bool has(Capability capability, std::optional<Release> release) {
  const auto& range = range_of(capability);
  if (!release) return !range.until;
  return *release >= range.since && (!range.until || *release < *range.until);
}

std::optional<Release> cuda_of_driver(std::string_view driver_version) {
  const auto branch = parse_unsigned(driver_version.substr(0, driver_version.find('.')));
  std::optional<Release> found;
  for (const auto& [first, release] : driver_branches) {
    if (branch >= first) found = release;
  }
  return found;
}

// "NVIDIA (R) cuda-gdb 13.2", "13.0 release", "release 13.0, V13.0.85"
std::optional<Release> release_in_banner(std::string_view banner) {
  for (auto rest = banner.substr(std::min(banner.find("NVIDIA"), banner.size())); !rest.empty();) {
    const auto word = take_word(rest);
    if (const auto release = parse_release(word.substr(0, word.find_first_not_of("0123456789.")))) return release;
  }
  return std::nullopt;
}

}  // namespace warpsight
