#pragma once

// Reads an address as base + stride * index, and finds where an offset left 32 bits.

#include <optional>
#include <string>
#include <vector>

#include "debugger/dataflow/derivation.hpp"
#include "debugger/dataflow/warp_facts.hpp"

namespace warpsight::faults {

// A number that was loaded from memory, and moves the address evenly.
struct IndexTerm {
  dataflow::Input input;
  std::int64_t stride = 0;
  bool is_signed = true;
  // What the known low bits make as a number of least size. It is the index if `is_exact`.
  std::int64_t value = 0;
  int known_bits = 0;
  bool is_exact = false;
};

struct AddressTerms {
  std::optional<dataflow::Input> base;
  std::vector<IndexTerm> indexes;
};

AddressTerms address_terms(const dataflow::Derivation& derivation, dataflow::Term address);

// The offset among the kernel's parameters at which the input lies, if it does.
std::optional<std::uint32_t> parameter_offset(const dataflow::WarpFacts& warp, const dataflow::Input& input);
// "parameter 2", or with `what` "the pointer at offset 8 of parameter 1".
std::string describe_parameter(const dataflow::WarpFacts& warp, std::uint32_t offset, std::string_view what);
// The size of what the parameter at `offset` is declared to point to: 0 for a class, and empty if nothing is declared.
std::optional<std::uint32_t> pointee_bytes(const dataflow::WarpFacts& warp, std::uint32_t offset);
// Where a loaded input came from: "element 12 of parameter 2", "shared memory at 0x40". May be empty.
std::string describe_element(dataflow::WarpFacts& warp, const dataflow::Derivation& derivation,
                             const dataflow::Input& input);
// The input's address, if it was loaded from global memory.
std::optional<Address> global_address(dataflow::WarpFacts& warp, const dataflow::Input& input);

// An operation on 32-bit integers whose true result did not fit, and went into the address.
struct Wrap {
  std::string operation;     // "265,000 * 8,192"
  std::int64_t result = 0;   // Of that operation.
  std::int64_t offset = 0;   // The whole offset as it should have been,
  std::int64_t wrapped = 0;  // and as it was.
  std::int64_t stride = 0;
  // A product can overwrite its factor, of which it keeps only the low bits. This negative factor has the same ones.
  std::optional<std::int64_t> other_factor;
};

// `distance` is the address less its base.
std::optional<Wrap> find_wrap(const dataflow::Derivation& derivation, dataflow::Term address,
                              const dataflow::Input& base, std::int64_t distance);

}  // namespace warpsight::faults
