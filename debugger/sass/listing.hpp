#pragma once

// nvdisasm's text for one section of code, and the folder in which such texts are kept between runs.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/binary/cubin.hpp"
#include "debugger/sass/instruction.hpp"

namespace warpsight::sass {

// A section's machine code, with the fields that hold load addresses cleared, so that it is the same in every process.
struct BareCode {
  std::uint32_t architecture = 0;
  std::string bytes;

  auto operator<=>(const BareCode&) const = default;
};
BareCode bare_code(const Cubin& cubin, std::uint32_t section);

struct Listing {
  Address start = 0;  // The address that nvdisasm took the section to be at.
  std::string lines;  // One for each instruction.
};

// What nvdisasm printed for `size` bytes at `start`. Empty unless every instruction is there.
std::optional<Listing> cut_listing(std::string_view output, Address start, std::uint64_t size);

// The instructions of one function, with the addresses that it was loaded with.
std::vector<Instruction> instructions_of(const Listing& listing, const Cubin& cubin, const Symbol& function);

// The cache is only a help: neither of these fails.
std::optional<Listing> load_listing(const BareCode& code);
void save_listing(const BareCode& code, const Listing& listing);

// Somewhere else to keep listings: a recording.
class ListingStore {
 public:
  virtual ~ListingStore() = default;
  virtual std::optional<Listing> load(const BareCode& code) = 0;
  virtual void save(const BareCode& code, const Listing& listing) = 0;
};

// The sections that one run of nvdisasm takes: this one, then as many others as fit. Those that are loaded come first,
// and among them the smallest, which are the helpers that -G code calls.
std::vector<std::uint32_t> sections_listed_with(const Cubin& cubin, std::uint32_t section);

}  // namespace warpsight::sass
