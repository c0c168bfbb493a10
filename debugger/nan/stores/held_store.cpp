#include "debugger/nan/stores/held_store.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.hpp"
#include "debugger/nan/tool/shared_state.hpp"

namespace warpsight::nan {
namespace {

constexpr Address read_size = 2048;

// What `read` makes of a line of JSON.
template <class Read>
auto from_message(const std::string& line, const Read& read) {
  try {
    return read(nlohmann::json::parse(line));
  } catch (const nlohmann::json::exception& error) {
    fail("The job's library sent a message that can't be read: {}", error.what());
  }
}

template <class Index>
Index triple_in(const nlohmann::json& json) {
  return {json.at(0), json.at(1), json.at(2)};
}

std::optional<Address> address_in(const nlohmann::json& json) {
  const auto address = json.value("address", Address{0});
  return address != 0 ? std::optional(address) : std::nullopt;
}

std::optional<SpecialStore> special_store_in(const nlohmann::json& json) {
  if (json.value("serial", 0U) == 0) return std::nullopt;
  return SpecialStore{json.at("serial"), json.at("pc")};
}

DriverAllocation allocation_in(const nlohmann::json& json) {
  return {{json.value("start", Address{0}), json.value("size", Address{0})}, json.value("host_can_write", 0) != 0};
}

std::string bytes_in(const nlohmann::json& json) {
  const auto digits = json.value("bytes", "");
  std::string bytes(digits.size() / 2, '\0');
  for (std::size_t at = 0; at < bytes.size(); ++at)
    std::from_chars(&digits[2 * at], &digits[2 * at + 2], reinterpret_cast<unsigned char&>(bytes[at]), 16);
  return bytes;
}

}  // namespace

HeldStore::HeldStore(std::string message, Ask ask, CubinSource cubins,
                     std::map<std::string, std::string> earlier_replies)
    : message_(std::move(message)),
      ask_(std::move(ask)),
      cubins_(std::move(cubins)),
      replies_(std::move(earlier_replies)) {
  for (const auto& [request, text] : replies_) {
    if (request.starts_with("allocation ")) allocations_.push_back(from_message(text, allocation_in));
  }
  store_ = from_message(message_, [](const nlohmann::json& json) {
    const auto space = json.at("space") == tool::shared_space ? MemorySpace::shared : MemorySpace::global;
    return Store{json.at("serial"),
                 json.at("pc"),
                 {space, json.at("address")},
                 json.at("size"),
                 json.at("value"),
                 triple_in<BlockIndex>(json.at("block")),
                 triple_in<ThreadIndex>(json.at("thread"))};
  });
}

const std::string& HeldStore::reply(const std::string& request) {
  if (!replies_.contains(request)) replies_.emplace(request, ask_(request));
  return replies_.at(request);
}

std::optional<KernelLaunch> HeldStore::launch(Serial serial) {
  return from_message(reply(fmt::format("launch {}", number(serial))),
                      [&](const nlohmann::json& json) -> std::optional<KernelLaunch> {
                        if (!json.contains("kernel")) return std::nullopt;
                        KernelLaunch launch{serial,
                                            json.at("number"),
                                            json.at("kernel_number"),
                                            std::nullopt,
                                            json.at("kernel"),
                                            json.at("entry"),
                                            json.at("cubin"),
                                            triple_in<Extent>(json.at("blocks")),
                                            triple_in<Extent>(json.at("threads"))};
                        launch.run = json.value("run", launch.kernel_number);
                        if (json.at("node") != 0) launch.graph_node = json.at("node").get<std::uint32_t>();
                        if (const auto cluster = triple_in<Extent>(json.at("cluster")); volume(cluster) > 1)
                          launch.cluster = cluster;
                        return launch;
                      });
}

std::optional<DriverAllocation> HeldStore::allocation_at(Address address) {
  const auto known = std::ranges::find_if(allocations_, [&](const auto& it) { return it.range.contains(address); });
  if (known != allocations_.end()) return *known;
  const auto found = from_message(reply(fmt::format("allocation {}", address)), allocation_in);
  return found.range.contains(address) ? std::optional(allocations_.emplace_back(found)) : std::nullopt;
}

std::string HeldStore::read(MemorySpace space, Address address, std::uint32_t size) {
  // Global memory comes in aligned pieces, so that neighbouring reads are one request. A constant bank's end isn't
  // known.
  AddressRange piece{address, size};
  if (space == MemorySpace::global) {
    const auto allocation = allocation_at(address);
    if (!allocation) return {};
    piece.start = std::max(allocation->range.start, address / read_size * read_size);
    piece.size = read_size - piece.start % read_size;
  }
  const auto code = space == MemorySpace::global      ? tool::global_space
                    : space == MemorySpace::parameter ? tool::parameter_space
                                                      : tool::constant_space;
  const auto bytes = from_message(reply(fmt::format("read {} {} {}", number(code), piece.start, piece.size)), bytes_in);
  return bytes.substr(std::min<std::size_t>(address - piece.start, bytes.size()), size);
}

std::optional<Address> HeldStore::function_address(Serial launch, const std::string& symbol) {
  return from_message(reply(fmt::format("function {} {}", number(launch), symbol)), address_in);
}

std::optional<Address> HeldStore::variable_address(Serial launch, const std::string& symbol) {
  return from_message(reply(fmt::format("variable {} {}", number(launch), symbol)), address_in);
}

std::optional<SpecialStore> HeldStore::special_store_at(Address address) {
  return from_message(reply(fmt::format("special {}", address)), [&](const nlohmann::json& json) {
    // Other addresses share the slot.
    return address_in(json).value_or(0) / 16 == address / 16 ? special_store_in(json) : std::nullopt;
  });
}

std::optional<SpecialStore> HeldStore::staged_infinity(bool is_half, Serial before) {
  return from_message(reply(fmt::format("staged {} {}", is_half ? 0 : 1, number(before))), special_store_in);
}

std::optional<Transfer> HeldStore::transfer_to(Address address, Serial before) {
  return from_message(reply(fmt::format("transfer {} {}", address, number(before))),
                      [](const nlohmann::json& json) -> std::optional<Transfer> {
                        using enum Transfer::Kind;
                        const auto kind = json.value("kind", "");
                        if (kind.empty()) return std::nullopt;
                        return Transfer{kind == "host_copy" ? host_copy
                                        : kind == "memset"  ? memset
                                                            : device_copy,
                                        json.at("serial"),
                                        {json.at("address"), json.at("size")},
                                        json.at("after_launch"),
                                        json.at("source")};
                      });
}

}  // namespace warpsight::nan
