#pragma once

// Where a file's cubins and PTX come from: out of its fatbins by cuobjdump, or straight from memory.

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "debugger/inspect/inventory.hpp"
#include "debugger/machine/machine.hpp"

namespace warpsight {

// Of cubins listed so far, and in all.
using ListingProgress = std::function<void(std::size_t done, std::size_t total)>;

class CodeStore {
 public:
  virtual ~CodeStore() = default;
  virtual Inventory list(const ListingProgress& progress) = 0;
  // The bytes of those units, which are of one kind, by their positions in the inventory.
  virtual std::map<std::size_t, std::string> read(const Inventory& inventory, const std::set<std::size_t>& units) = 0;
};

// An executable, a library, an object or a fatbin, at an absolute path on the machine.
std::unique_ptr<CodeStore> fatbin_store(std::shared_ptr<Machine> machine, std::string path);
// Each is a cubin or a text of PTX.
std::unique_ptr<CodeStore> memory_store(std::vector<std::string> units);

// Fills in what only the inside of a cubin tells.
void note_cubin(std::string_view cubin, CodeUnit& unit);

}  // namespace warpsight
