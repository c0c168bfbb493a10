#pragma once

// What can be shown of one address by itself.

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "debugger/dataflow/warp_facts.hpp"
#include "debugger/diagnosis/faults/exceptions.hpp"

namespace warpsight::faults {

enum class Validity { valid, unknown, invalid };

enum class Violation {
  none,
  misaligned,
  null,
  beyond_address_space,
  unmapped,
  in_a_window,
  outside_shared,
  outside_cluster,
  outside_local,
  below_stack,
  outside_bank
};

struct AddressCheck {
  Validity validity = Validity::unknown;
  Violation violation = Violation::none;
  MemorySpace space = MemorySpace::generic;  // Generic where it isn't known.
};

class AddressChecker {
 public:
  // Whether the address may have been computed from a pointer to global, to shared or to local memory.
  using MayPointInto = std::function<bool(MemorySpace)>;

  AddressChecker(dataflow::WarpFacts& warp, const sass::Access& access, const Exception& exception,
                 MayPointInto may_point_into)
      : warp_(warp), access_(access), exception_(exception), may_point_into_(std::move(may_point_into)) {}

  AddressCheck examine(LaneId lane, dataflow::Bits address);
  // Memory that the source calls unmapped has given data, so it doesn't know all memory: pinned pages, say.
  void distrust_map() { trusts_map_ = false; }
  // Of a generic access that had a page fault. That is global, unless its pointer can only be to shared memory.
  MemorySpace intended_space() const;
  // Whether some mapped memory is within 1 GiB.
  bool is_among_allocations(Address address);
  // Follows "Proven: ".
  std::string reason(Violation violation);

 private:
  MemorySpace space_of(dataflow::Bits address);
  bool strayed_into(MemorySpace window);
  AddressCheck examine_global(dataflow::Bits address);
  AddressCheck examine_shared(LaneId lane, Address address);
  AddressCheck examine_local(LaneId lane, Address address);
  bool may_be_mapped(Address least, Address most);
  Validity probe(Address address);

  dataflow::WarpFacts& warp_;
  const sass::Access& access_;
  const Exception& exception_;
  MayPointInto may_point_into_;
  bool trusts_map_ = true;
  std::optional<std::optional<std::vector<AddressRange>>> allocations_;
  std::map<Address, Validity> pages_;
};

}  // namespace warpsight::faults
