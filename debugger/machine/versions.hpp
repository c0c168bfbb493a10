#pragma once

// What depends on the version of the driver or of cuda-gdb, and can't be asked of the program itself. The table is in
// versions.cpp, and `doctor` lists the rows that apply to a machine. A driver is known by the release of CUDA that it
// came with.

#include <optional>
#include <span>
#include <string_view>

#include "debugger/model/architecture.hpp"

namespace warpsight {

enum class Component { driver, cuda_gdb };

enum class Capability {
  separate_debugger_library,
  lightweight_dump_switch,
  dump_flags,
  exception_in_dump_header,
  cluster_size_in_dump,
  attach_under_wsl,
  tested_cuda_gdb,
  cubins_of_cuda_13,
  constant_banks,
  exception_after_exit,
  save_dump,
};

struct VersionRange {
  Capability capability;
  Component component;
  Release since;
  std::optional<Release> until;  // The first release without it.
  std::string_view without;      // What its lack means to a user, as a sentence. Empty if it means nothing.
  std::string_view source;
};

std::span<const VersionRange> version_table();
const VersionRange& range_of(Capability capability);
// An unknown release counts as the newest.
bool has(Capability capability, std::optional<Release> release);

// 12.2 for "535.183.01". A branch that is not in the table counts as the one before it.
std::optional<Release> cuda_of_driver(std::string_view driver_version);
// The release in what one of NVIDIA's programs prints for --version.
std::optional<Release> release_in_banner(std::string_view banner);

}  // namespace warpsight
