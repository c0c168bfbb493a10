#pragma once

// A file on a Machine that may hold GPU code: an executable, a library, an object, a fatbin, a cubin, PTX or a dump.

#include <memory>
#include <optional>
#include <string>

#include "debugger/inspect/code_store.hpp"
#include "debugger/inspect/inventory.hpp"
#include "debugger/inspect/inventory_cache.hpp"
#include "debugger/inspect/listing.hpp"

namespace warpsight {

class Binary {
 public:
  // In a file above this size, examine() opens no more cubins than this.
  static constexpr std::uint64_t large_file_bytes = 64 << 20;
  static constexpr std::size_t most_cubins_opened = 64;

  // Lists the file. One with no GPU code has an empty inventory; one that is missing or of another kind fails.
  Binary(std::shared_ptr<Machine> machine, const std::string& path, const ListingProgress& progress = {});

  const Inventory& inventory() const { return inventory_; }

  // Opens the kernels' cubins, to learn of their line information and recursion. False, with nothing done, if they
  // are too many.
  bool examine(const Routines& kernels);

  // Of the build that `gpu` would run; with no GPU, of the newest.
  CodeListing sass(const Routine& routine, std::optional<Architecture> gpu);
  CodeListing ptx(const Routine& routine, std::optional<Architecture> gpu);

 private:
  std::string read_unit(std::size_t unit);
  void examine_units(const std::set<std::size_t>& units,
                     const std::map<std::size_t, std::vector<std::string>>& callers);

  std::shared_ptr<Machine> machine_;
  std::unique_ptr<CodeStore> store_;
  std::optional<FileIdentity> identity_;  // Of a file that is worth caching.
  std::uint64_t size_ = 0;
  Inventory inventory_;
};

}  // namespace warpsight
