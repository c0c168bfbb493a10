#include "debugger/inspect/inventory.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"

namespace warpsight {
namespace {

// Relocatable code puts "__nv_static_N_", N more characters and "_" before the name of a static function.
std::string readable_name(std::string_view mangled) {
  constexpr std::string_view prefix = "__nv_static_";
  if (mangled.starts_with(prefix)) {
    const auto end = mangled.find('_', prefix.size());
    const auto length = parse_unsigned(mangled.substr(prefix.size(), end - prefix.size()));
    if (end != std::string_view::npos && length && *length < mangled.size() && end + *length + 2 < mangled.size()) {
      mangled.remove_prefix(end + *length + 2);
    }
  }
  return sass::demangle(mangled);
}

// Lower is closer.
int distance_from(const Routine& routine, std::string_view name) {
  if (routine.mangled == name || routine.name == name) return 0;
  const auto brief = sass::short_name(routine.name);
  if (brief == name) return 1;
  const auto bare = std::string_view(brief).substr(0, brief.find('<'));
  const auto unqualified = "::" + std::string(name);
  if (bare == name || bare.ends_with(unqualified) || brief.ends_with(unqualified)) return 2;
  return routine.is_kernel ? 3 : 4;
}

bool mentions(const Routine& routine, std::string_view part) {
  return contains(routine.name, part) || contains(routine.mangled, part);
}

}  // namespace

CodeUnit& InventoryBuilder::add_unit(CodeUnit unit) { return inventory_.units.emplace_back(unit); }

CodeUnit* InventoryBuilder::last_unit() { return inventory_.units.empty() ? nullptr : &inventory_.units.back(); }

Routine& InventoryBuilder::routine(std::string_view mangled, std::string name) {
  const auto [position, added] = positions_.try_emplace(std::string(mangled), inventory_.routines.size());
  if (added) {
    inventory_.routines.push_back({position->first, name.empty() ? readable_name(mangled) : std::move(name), false});
  }
  return inventory_.routines[position->second];
}

void InventoryBuilder::add_routine(std::string_view mangled, bool is_kernel, std::optional<Resources> resources) {
  if (inventory_.units.empty() || mangled.empty()) return;
  auto& added = routine(mangled);
  added.is_kernel |= is_kernel;
  added.builds.push_back({inventory_.units.size() - 1, resources});
}

void InventoryBuilder::add_lto_code(Architecture architecture) {
  auto& known = inventory_.lto_architectures;
  if (std::ranges::count(known, architecture) == 0) known.push_back(architecture);
}

void InventoryBuilder::merge(InventoryBuilder other) {
  const auto first_unit = inventory_.units.size();
  std::ranges::move(other.inventory_.units, std::back_inserter(inventory_.units));
  for (auto& theirs : other.inventory_.routines) {
    auto& ours = routine(theirs.mangled, std::move(theirs.name));
    ours.is_kernel |= theirs.is_kernel;
    for (const auto& build : theirs.builds) ours.builds.push_back({first_unit + build.unit, build.resources});
  }
}

Inventory InventoryBuilder::finish() && {
  std::ranges::sort(inventory_.routines, {}, [](const Routine& routine) {
    // A template's name starts with its return type.
    return std::pair(std::string_view(routine.name).substr(routine.name.starts_with("void ") ? 5 : 0),
                     std::string_view(routine.mangled));
  });
  for (auto& routine : inventory_.routines) {
    std::ranges::stable_sort(routine.builds, {}, [&](const RoutineBuild& build) {
      return std::pair(inventory_.units[build.unit].kind, inventory_.units[build.unit].architecture);
    });
  }
  return std::move(inventory_);
}

Routines find_kernels(const Inventory& inventory, std::string_view part) {
  Routines found;
  for (const auto& routine : inventory.routines) {
    if (routine.is_kernel && mentions(routine, part)) found.push_back(&routine);
  }
  return found;
}

Routines routines_named(const Inventory& inventory, std::string_view name) {
  Routines found;
  int least = 5;
  for (const auto& routine : inventory.routines) {
    if (!mentions(routine, name)) continue;
    const int distance = distance_from(routine, name);
    if (distance < least) found.clear();
    least = std::min(least, distance);
    if (distance == least) found.push_back(&routine);
  }
  return found;
}

const Routine& routine_named(const Inventory& inventory, std::string_view name) {
  const auto found = routines_named(inventory, name);
  if (found.size() == 1) return *found[0];
  if (found.empty()) {
    std::set<std::string> names;
    for (const auto* kernel : find_kernels(inventory)) {
      const auto brief = sass::short_name(kernel->name);
      const auto bare = brief.substr(0, brief.find('<'));
      names.insert(bare.substr(bare.rfind(':') + 1));
    }
    const auto meant = closest_word(name, {names.begin(), names.end()});
    fail("No kernel is named '{}'.{}", name, meant ? " Did you mean " + *meant + "?" : "");
  }
  constexpr std::size_t most_listed = 20;
  std::string list;
  for (const auto* candidate : std::span(found).first(std::min(found.size(), most_listed))) {
    const bool twin = std::ranges::count(found, candidate->name, &Routine::name) > 1;
    list += "\n  " + (twin ? candidate->mangled : candidate->name);
  }
  if (found.size() > most_listed) list += fmt::format("\n  and {} more", with_commas(found.size() - most_listed));
  fail("'{}' could be any of {}. Name one of them:{}", name, counted(found.size(), "kernel"), list);
}

std::vector<std::string> architectures_of(const Inventory& inventory, const Routines& kernels) {
  std::set<std::pair<CodeKind, Architecture>> seen;
  for (const auto* kernel : kernels) {
    for (const auto& build : kernel->builds) {
      seen.emplace(inventory.units[build.unit].kind, inventory.units[build.unit].architecture);
    }
  }
  std::vector<std::string> names;
  names.reserve(seen.size());
  for (const auto& [kind, architecture] : seen) names.push_back(to_string(architecture, kind));
  return names;
}

std::optional<DebugLevel> debug_level_of(const Inventory& inventory, const Routines& kernels) {
  std::set<std::optional<DebugLevel>> seen;
  for (const auto* kernel : kernels) {
    for (const auto& build : kernel->builds) seen.insert(inventory.units[build.unit].debug);
  }
  if (seen.contains(DebugLevel::none)) return DebugLevel::none;
  return seen.empty() ? std::nullopt : *seen.begin();
}

std::string_view name_of(CodeKind kind) { return kind == CodeKind::ptx ? "ptx" : "sass"; }

std::string_view name_of(DebugLevel level) {
  return std::array{"none", "lines", "full"}.at(static_cast<std::size_t>(level));
}

std::vector<std::string> lto_names(const Inventory& inventory) {
  std::vector<std::string> names;
  names.reserve(inventory.lto_architectures.size());
  for (const auto architecture : inventory.lto_architectures)
    names.push_back("lto" + to_string(architecture).substr(2));
  return names;
}

std::string describe_without_kernels(const Inventory& inventory, const std::string& path) {
  if (!inventory.lto_architectures.empty()) {
    return fmt::format(
        "{} holds GPU code for link-time optimisation ({}), whose kernels can't be listed until it is linked. Inspect "
        "the program or the library that it is linked into.",
        path, join(lto_names(inventory), ", "));
  }
  if (!inventory.routines.empty()) return path + " holds device functions, but no kernel.";
  return path + " holds no GPU code. It may load some from a library, or compile it as it runs.";
}

}  // namespace warpsight
