#include "debugger/inspect/binary.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/inspect/ptx.hpp"
#include "debugger/machine/fetch.hpp"

namespace warpsight {
namespace {

constexpr std::string_view identity_script =
    R"(stat -L -c '%s %i %y %z %F' -- "$0" && uname -n && readlink -f -- "$0")";
constexpr std::size_t parallel_disassemblers = 4;

enum class FileKind { fatbin_holder, cubin_or_ptx, dump, lto_code, cut_short, other };

FileKind kind_of_file(std::string_view start, std::uint64_t size) {
  using namespace std::string_view_literals;
  if (const auto header = sass::elf_header(start)) {
    if (header->is_for_cuda && header->is_core) return FileKind::dump;
    // cuobjdump would say that it holds no GPU code.
    if (header->section_table > size || header->section_table_bytes > size - header->section_table) {
      return FileKind::cut_short;
    }
    return header->is_for_cuda ? FileKind::cubin_or_ptx : FileKind::fatbin_holder;
  }
  for (const auto magic : {"\177ELF\1"sv, "!<arch>\n"sv, "!<thin>\n"sv, "\x50\xed\x55\xba"sv}) {
    if (start.starts_with(magic)) return FileKind::fatbin_holder;
  }
  for (const auto packed : {"\x1f\x8b"sv, "\xfd\x37zXZ"sv, "\x28\xb5\x2f\xfd"sv}) {
    if (start.starts_with(packed)) return FileKind::dump;
  }
  if (start.starts_with("\xed\x43\x4e\x7f")) return FileKind::lto_code;
  return contains(start, ".version ") && contains(start, "\n.target ") ? FileKind::cubin_or_ptx : FileKind::other;
}

std::vector<std::string> cubins_of_dump(Machine& machine, const std::string& path) {
  if (machine.is_local()) return cubins_in_dump(path);
  const TemporaryFolder folder;
  fetch_file(machine, path, folder / base_name(path));
  return cubins_in_dump(folder / base_name(path));
}

[[noreturn]] void refuse_build(const Inventory& inventory, const Routine& routine, std::string_view code,
                               std::optional<Architecture> gpu, std::string_view cure) {
  fail("{} has no {}{}. It has {}. {}", routine.name, code, gpu ? " for " + to_string(*gpu) : "",
       join(architectures_of(inventory, {&routine}), ", "), cure);
}

}  // namespace

Binary::Binary(std::shared_ptr<Machine> machine, const std::string& path, const ListingProgress& progress)
    : machine_(std::move(machine)) {
  const auto facts = machine_->run({{"sh", "-c", std::string(identity_script), path}, {{"LC_ALL", "C"}}});
  const auto lines = split_lines(facts.output);
  if (!facts.status.success() || lines.size() < 3) {
    fail("Can't read {}: {}", path, trim(std::string_view(facts.errors).substr(facts.errors.rfind(':') + 1)));
  }
  if (!contains(lines[0], "regular")) fail("Can't read {}: it is not a regular file.", path);
  const std::string absolute(lines[2]);
  size_ = parse_unsigned(lines[0].substr(0, lines[0].find(' '))).value_or(0);
  const auto start = machine_->read_file(absolute, 4096);
  if (!start) fail("Can't read {}: Permission denied", path);

  switch (kind_of_file(*start, size_)) {
    case FileKind::fatbin_holder:
      store_ = fatbin_store(machine_, absolute);
      identity_ = {fmt::format("{}:{}", lines[1], absolute), std::string(lines[0])};
      break;
    case FileKind::cubin_or_ptx:
      if (size_ > default_file_limit) fail("{} is larger than {}.", path, byte_size(default_file_limit));
      store_ = memory_store({machine_->read_file(absolute).value_or("")});
      break;
    case FileKind::dump: store_ = memory_store(cubins_of_dump(*machine_, path)); break;
    case FileKind::lto_code:
      fail("{} is GPU code for link-time optimisation, which can't be listed. Inspect what it is linked into.", path);
    case FileKind::cut_short: fail("{} is cut short: its section table lies past its end.", path);
    case FileKind::other:
      fail("{} is not an executable, a library, an object, a fatbin, a cubin, PTX or a GPU core dump.", path);
  }
  if (auto cached = identity_ ? load_inventory(*identity_) : std::nullopt) {
    inventory_ = std::move(*cached);
    return;
  }
  inventory_ = store_->list(progress);
  if (identity_) store_inventory(*identity_, inventory_);
}

bool Binary::examine(const Routines& kernels) {
  std::set<std::size_t> units;
  // Recursion is the source's doing, so one architecture will tell.
  std::map<std::size_t, std::vector<std::string>> callers;
  for (const auto* kernel : kernels) {
    const auto* const newest = best_build(inventory_, *kernel, CodeKind::sass, std::nullopt);
    if (kernel->examined || newest == nullptr) continue;

    for (const auto& build : kernel->builds) {
      const auto& unit = inventory_.units[build.unit];
      if (unit.kind != CodeKind::sass) continue;
      units.insert(build.unit);
      if (unit.architecture == inventory_.units[newest->unit].architecture)
        callers[build.unit].push_back(kernel->mangled);
    }
  }
  if (units.empty()) return true;
  if (identity_ && size_ > large_file_bytes && units.size() > most_cubins_opened) return false;

  const bool can_disassemble = machine_->find_tool("nvdisasm").has_value();
  if (!can_disassemble) callers.clear();
  while (!units.empty()) {
    std::set<std::size_t> batch;
    while (!units.empty() && batch.size() < most_cubins_opened) batch.insert(units.extract(units.begin()));
    examine_units(batch, callers);
  }
  for (const auto* kernel : kernels) {
    auto& routine = inventory_.routines[kernel - inventory_.routines.data()];
    routine.examined = can_disassemble;
    // The compiler gives a recursive kernel the size of its own frame alone.
    for (auto& build : routine.builds) {
      if (build.resources && !routine.recursion.empty()) build.resources->stack.reset();
    }
  }
  if (identity_) store_inventory(*identity_, inventory_);
  return true;
}

void Binary::examine_units(const std::set<std::size_t>& units,
                           const std::map<std::size_t, std::vector<std::string>>& callers) {
  const auto cubins = store_->read(inventory_, units);
  const auto search = [&](std::string_view cubin, const std::vector<std::string>& kernels) {
    for (const auto& [kernel, function] : find_recursion(*machine_, cubin, kernels)) {
      std::ranges::find(inventory_.routines, kernel, &Routine::mangled)->recursion =
          sass::short_name(sass::demangle(function));
    }
  };
  Tasks tasks;
  std::deque<Future<>> searches;
  for (const auto& [unit, cubin] : cubins) {
    note_cubin(cubin, inventory_.units[unit]);
    const auto kernels = callers.find(unit);
    if (kernels == callers.end()) continue;
    for (; searches.size() >= parallel_disassemblers; searches.pop_front()) searches.front().get();
    searches.push_back(tasks.spawn([&search, &bytes = cubin, kernels] { search(bytes, kernels->second); }));
  }
  for (const auto& pending : searches) pending.get();
}

std::string Binary::read_unit(std::size_t unit) { return std::move(store_->read(inventory_, {unit}).at(unit)); }

CodeListing Binary::sass(const Routine& routine, std::optional<Architecture> gpu) {
  const auto* const build = best_build(inventory_, routine, CodeKind::sass, gpu);
  if (build == nullptr) {
    refuse_build(inventory_, routine, "SASS", gpu, "Choose one with --arch, or see its PTX with --ptx.");
  }
  auto listing = sass_of(*machine_, read_unit(build->unit), routine.mangled);
  listing.name = routine.name;
  listing.architecture = inventory_.units[build->unit].architecture;
  return listing;
}

CodeListing Binary::ptx(const Routine& routine, std::optional<Architecture> gpu) {
  if (const auto* const build = best_build(inventory_, routine, CodeKind::ptx, gpu)) {
    return {routine.name, routine.mangled, CodeKind::ptx, inventory_.units[build->unit].architecture,
            ptx_function(read_unit(build->unit), routine.mangled).lines};
  }
  const auto* const build = best_build(inventory_, routine, CodeKind::sass, gpu);
  if (build == nullptr) refuse_build(inventory_, routine, "PTX", gpu, "Choose one with --arch.");
  return ptx_of(*machine_, read_unit(build->unit), routine.mangled);
}

}  // namespace warpsight
