#include "debugger/inspect/inventory_cache.hpp"

#include <zlib.h>

#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"

namespace warpsight {
namespace {

// Each type's fields are listed once, in transfer(), for both directions. The bytes never leave this machine.
constexpr std::string_view cache_format = "warpsight inventory 3\n";

class CacheWriter {
 public:
  template <class Number>
  void number(const Number& value) {
    const auto wide = static_cast<std::uint64_t>(value);
    bytes.append(reinterpret_cast<const char*>(&wide), sizeof wide);
  }
  void text(const std::string& value) {
    number(value.size());
    bytes += value;
  }
  template <class T, class Each>
  void list(const std::vector<T>& items, const Each& each) {
    number(items.size());
    for (const auto& item : items) each(item);
  }
  template <class T, class Each>
  void maybe(const std::optional<T>& item, const Each& each) {
    number(item.has_value());
    if (item) each(*item);
  }

  std::string bytes;
};

class CacheReader {
 public:
  template <class Number>
  void number(Number& value) {
    std::uint64_t wide = 0;
    std::memcpy(&wide, take(sizeof wide).data(), sizeof wide);
    value = static_cast<Number>(wide);
  }
  void text(std::string& value) { value = take(count()); }
  template <class T, class Each>
  void list(std::vector<T>& items, const Each& each) {
    for (auto left = count(); left > 0; --left) each(items.emplace_back());
  }
  template <class T, class Each>
  void maybe(std::optional<T>& item, const Each& each) {
    if (count() != 0) each(item.emplace());
  }

  std::string_view bytes;

 private:
  std::size_t count() {
    std::size_t value = 0;
    number(value);
    return value;
  }
  std::string_view take(std::size_t size) {
    if (size > bytes.size()) fail("The cache entry is cut short.");
    const auto taken = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return taken;
  }
};

void transfer(auto& archive, auto& inventory) {
  const auto number = [&](auto& value) { archive.number(value); };
  archive.list(inventory.units, [&](auto& unit) {
    number(unit.kind);
    number(unit.architecture.number);
    number(unit.architecture.reach);

    archive.maybe(unit.debug, number);
    archive.maybe(unit.ptx_version, [&](auto& version) {
      number(version.major);
      number(version.minor);
    });
    number(unit.relocatable);
  });
  archive.list(inventory.lto_architectures, [&](auto& architecture) {
    number(architecture.number);
    number(architecture.reach);
  });
  archive.list(inventory.routines, [&](auto& routine) {
    archive.text(routine.mangled);
    archive.text(routine.name);
    number(routine.is_kernel);
    number(routine.examined);
    archive.text(routine.recursion);
    archive.list(routine.builds, [&](auto& build) {
      number(build.unit);
      archive.maybe(build.resources, [&](auto& resources) {
        number(resources.registers);
        number(resources.shared);
        number(resources.local);
        archive.maybe(resources.stack, number);
      });
    });
  });
}

std::string checksum_of(std::string_view bytes) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

Path entry_for(const FileIdentity& file) {
  return cache_folder() / fmt::format("inventory-{:016x}", std::hash<std::string>{}(file.place));
}

std::string heading_for(const FileIdentity& file) {
  return fmt::format("{}{}\n{}\n", cache_format, file.place, file.stamp);
}

}  // namespace

std::string serialise_inventory(const Inventory& inventory) {
  CacheWriter writer;
  transfer(writer, inventory);
  return std::move(writer.bytes);
}

std::optional<Inventory> deserialise_inventory(std::string_view bytes) {
  Inventory inventory;
  try {
    CacheReader reader{bytes};
    transfer(reader, inventory);
  } catch (const Error&) {
    return std::nullopt;
  }
  for (const auto& routine : inventory.routines) {
    for (const auto& build : routine.builds) {
      if (build.unit >= inventory.units.size()) return std::nullopt;
    }
  }
  return inventory;
}

std::optional<Inventory> load_inventory(const FileIdentity& file) try {
  const auto entry = read_file(entry_for(file));
  const auto heading = heading_for(file);
  if (!entry.starts_with(heading) || entry.size() < heading.size() + 8) return std::nullopt;
  const auto body = std::string_view(entry).substr(heading.size() + 8);
  return entry.substr(heading.size(), 8) == checksum_of(body) ? deserialise_inventory(body) : std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

void store_inventory(const FileIdentity& file, const Inventory& inventory) try {
  const auto body = serialise_inventory(inventory);
  write_file_atomically(entry_for(file), heading_for(file) + checksum_of(body) + body);
} catch (const std::runtime_error&) {
  return;
}

}  // namespace warpsight
