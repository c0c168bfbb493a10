#pragma once

// A store at which a GPU thread waits, and the questions that can be asked of its process meanwhile.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/model/snapshot.hpp"

namespace warpsight::nan {

// Counts a process's kernels, copies and memsets together, and so orders them.
enum class Serial : std::uint32_t {};

struct KernelLaunch {
  Serial serial{};
  std::uint64_t number = 0;  // As LaunchSite counts these three.
  std::uint64_t kernel_number = 0;
  std::optional<std::uint32_t> graph_node;
  std::string symbol;
  Address entry = 0;
  std::string cubin;  // Its name, for HeldStore::cubin.
  Extent blocks;
  Extent threads;
  Extent cluster{1, 1, 1};
  std::uint64_t run = 0;  // Among this kernel's, in graphs too.
};

struct Store {
  Serial launch{};
  Address pc = 0;
  MemoryLocation location;
  std::uint32_t bytes = 0;
  std::array<std::uint32_t, 4> words{};
  BlockIndex block;
  ThreadIndex thread;
};

// An earlier store of an infinity's or a NaN's bits.
struct SpecialStore {
  Serial launch{};
  std::uint32_t pc = 0;  // Its lower half.
};

struct Transfer {
  enum class Kind { host_copy, device_copy, memset };

  Kind kind = Kind::host_copy;
  Serial serial{};
  AddressRange range;
  std::uint64_t after_launch = 0;
  // A device copy's source. For the others, the word that went to the address in question, or 0 if that was finite.
  std::uint64_t source = 0;
};

struct DriverAllocation {
  AddressRange range;
  bool host_can_write = false;  // It is managed or pinned.
};

class HeldStore {
 public:
  // Sends the library a request, and gives its reply. tool/service.cpp has the requests.
  using Ask = std::function<std::string(const std::string& request)>;
  using CubinSource = std::function<std::string(const std::string& name)>;

  // `message` is the library's line about the store. Each method fails if the process has gone.
  HeldStore(std::string message, Ask ask, CubinSource cubins, std::map<std::string, std::string> earlier_replies = {});

  const Store& store() const { return store_; }
  // Empty for one so old that it is forgotten.
  std::optional<KernelLaunch> launch(Serial serial);
  std::string cubin(const std::string& name) const { return cubins_(name); }

  // Global memory, the kernel's parameters, or the program's __constant__ bank. It gives fewer bytes, or none, where
  // the memory ends. A parameter's offset may be negative, for what the driver keeps before them.
  std::string read(MemorySpace space, Address address, std::uint32_t size);
  std::optional<DriverAllocation> allocation_at(Address address);
  // Where these were loaded, for the module of a launch.
  std::optional<Address> function_address(Serial launch, const std::string& symbol);
  std::optional<Address> variable_address(Serial launch, const std::string& symbol);

  // The latest to the 16 bytes around the address.
  std::optional<SpecialStore> special_store_at(Address address);
  // The latest store of an infinity to shared memory, by a kernel that has bulk copies.
  std::optional<SpecialStore> staged_infinity(bool is_half, Serial before);
  std::optional<Transfer> transfer_to(Address address, Serial before);

  // For evidence: all that has been said.
  const std::string& message() const { return message_; }
  const std::map<std::string, std::string>& replies() const { return replies_; }

 private:
  const std::string& reply(const std::string& request);

  std::string message_;
  Ask ask_;
  CubinSource cubins_;
  Store store_;
  std::map<std::string, std::string> replies_;
  std::vector<DriverAllocation> allocations_;
};

}  // namespace warpsight::nan
