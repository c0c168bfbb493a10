#pragma once

// What can be shown of one address by itself.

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
  AddressChecker(dataflow::WarpFacts& warp, const sass::Access& access, const Exception& exception)
      : warp_(warp), access_(access), exception_(exception) {}

  AddressCheck examine(LaneId lane, dataflow::Bits address);
  // Memory that the source calls unmapped has given data, so it doesn't know all memory: pinned pages, say.
  void distrust_map() { trusts_map_ = false; }
  // Follows "Proven: ".
  std::string reason(Violation violation);

 private:
  MemorySpace space_of(dataflow::Bits address);
  AddressCheck examine_global(dataflow::Bits address);
  AddressCheck examine_shared(LaneId lane, Address address);
  AddressCheck examine_local(LaneId lane, Address address);
  Validity probe(Address address);

  dataflow::WarpFacts& warp_;
  const sass::Access& access_;
  const Exception& exception_;
  bool trusts_map_ = true;
  std::optional<std::optional<std::vector<AddressRange>>> allocations_;
  std::map<Address, Validity> pages_;
};

}  // namespace warpsight::faults
