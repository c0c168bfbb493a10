#pragma once

// The GPU code in a file, and which GPUs can run it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "debugger/model/architecture.hpp"

namespace warpsight {

enum class DebugLevel { none, lines, full };

// One cubin, or one text of PTX.
struct CodeUnit {
  CodeKind kind = CodeKind::sass;
  Architecture architecture;

  std::optional<DebugLevel> debug;  // Empty until the unit has been opened.
  std::optional<Release> ptx_version;
  bool relocatable = false;  // The device linker has yet to settle its shared and stack sizes.
};

struct Resources {
  std::uint32_t registers = 0;
  std::uint64_t shared = 0;
  std::uint64_t local = 0;
  std::optional<std::uint64_t> stack;  // Empty where the compiler couldn't tell.

  bool operator==(const Resources&) const = default;
};

struct RoutineBuild {
  std::size_t unit = 0;
  std::optional<Resources> resources;  // PTX has none yet.
};

// A kernel, or a device function that was compiled on its own.
struct Routine {
  std::string mangled;
  std::string name;
  bool is_kernel = true;
  std::vector<RoutineBuild> builds;
  bool examined = false;  // Its cubins have been opened, so that the rest is known.
  std::string recursion;  // A function that it reaches and that calls itself.
};

struct Inventory {
  std::vector<CodeUnit> units;
  std::vector<Routine> routines;  // By name.
  // Those for which there is code for link-time optimisation (LTO). cuobjdump can't list its kernels.
  std::vector<Architecture> lto_architectures;
};

class InventoryBuilder {
 public:
  // Routines added afterwards are in this unit.
  CodeUnit& add_unit(CodeUnit unit);
  CodeUnit* last_unit();
  void add_routine(std::string_view mangled, bool is_kernel, std::optional<Resources> resources);
  void add_lto_code(Architecture architecture);
  void merge(InventoryBuilder other);
  std::size_t unit_count() const { return inventory_.units.size(); }
  Inventory finish() &&;

 private:
  Routine& routine(std::string_view mangled, std::string name = {});

  Inventory inventory_;
  std::unordered_map<std::string, std::size_t> positions_;
};

using Routines = std::vector<const Routine*>;

// The kernels that have `part` in their name, demangled or not.
Routines find_kernels(const Inventory& inventory, std::string_view part = {});
// The best matches for a name typed in full, without parameters, without template arguments or in part.
Routines routines_named(const Inventory& inventory, std::string_view name);
// The one best match. Fails with the candidates, or the nearest name.
const Routine& routine_named(const Inventory& inventory, std::string_view name);

// A sentence or two on what a file with no kernel holds instead.
std::string describe_without_kernels(const Inventory& inventory, const std::string& path);
// "lto_90"
std::vector<std::string> lto_names(const Inventory& inventory);
// "sm_80", "compute_90": each once, SASS first.
std::vector<std::string> architectures_of(const Inventory& inventory, const Routines& kernels);
// The least that any of the kernels has. Empty if that isn't known.
std::optional<DebugLevel> debug_level_of(const Inventory& inventory, const Routines& kernels);

struct TargetGpu {
  Architecture architecture;
  std::string name;                    // Empty for a GPU that was named with --arch.
  std::optional<Release> driver_cuda;  // Which limits the PTX that can be compiled.
};

// Best first.
enum class Support { native, compiled_from_ptx, driver_too_old, none };

struct Compatibility {
  TargetGpu gpu;
  Support support = Support::native;  // That of the worst supported kernel.
  std::size_t affected = 0;           // How many kernels have that support.
  std::size_t kernels = 0;
  std::optional<Release> cuda_needed;  // For driver_too_old.
};

// The build of that kind that the driver would choose, or with no GPU the newest. Null if there is none.
const RoutineBuild* best_build(const Inventory& inventory, const Routine& routine, CodeKind kind,
                               std::optional<Architecture> gpu);
Compatibility compatibility(const Inventory& inventory, const Routines& kernels, const TargetGpu& gpu);
// A sentence or two, with the cure.
std::string describe(const Compatibility& compatibility);

// A property of a kernel that makes a fault likely.
struct KernelWarning {
  enum class Kind { recursion, unknown_stack, heavy_local_memory };
  Kind kind;
  std::string message;
};

constexpr std::uint64_t heavy_local_bytes = 1024;
std::vector<KernelWarning> warnings_about(const Routine& kernel);

// As the JSON has them.
std::string_view name_of(CodeKind kind);
std::string_view name_of(DebugLevel level);
std::string_view name_of(Support support);
std::string_view name_of(KernelWarning::Kind kind);

}  // namespace warpsight
