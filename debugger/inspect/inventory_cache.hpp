#pragma once

// Listing a large library takes many seconds, so its inventory is kept in the user's cache folder.

#include <optional>
#include <string>
#include <string_view>

#include "debugger/inspect/inventory.hpp"

namespace warpsight {

struct FileIdentity {
  std::string place;  // The host and the path: a file has one entry, however often it is rebuilt.
  std::string stamp;  // Changes when the file does.
};

// A cache that can't be read or written is just a slow one.
std::optional<Inventory> load_inventory(const FileIdentity& file);
void store_inventory(const FileIdentity& file, const Inventory& inventory);

std::string serialise_inventory(const Inventory& inventory);
// Empty for anything that serialise_inventory didn't write.
std::optional<Inventory> deserialise_inventory(std::string_view bytes);

}  // namespace warpsight
