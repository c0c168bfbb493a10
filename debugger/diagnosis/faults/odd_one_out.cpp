#include "debugger/diagnosis/faults/odd_one_out.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace warpsight::faults {
namespace {

using dataflow::Bits;

constexpr std::uint64_t mib = 1 << 20;
constexpr std::uint64_t gib = 1 << 30;
constexpr std::uint64_t beyond_any_array = 48 * gib;

using Positions = std::vector<std::size_t>;

template <class Test>
Positions positions_where(const WarpAddresses& addresses, Test test) {
  Positions found;
  for (std::size_t at = 0; at < addresses.suspects.size(); ++at) {
    if (test(at)) found.push_back(at);
  }
  return found;
}

std::vector<Address> bases_of(const std::vector<Pointer>& pointers) {
  std::vector<Address> bases;
  for (const auto& pointer : pointers) {
    if (pointer.is_base && std::ranges::count(bases, pointer.value) == 0) bases.push_back(pointer.value);
  }
  return bases;
}

std::vector<Address> known_addresses(const std::vector<Pointer>& pointers, std::vector<Address> references = {}) {
  for (const auto& pointer : pointers) {
    if (!pointer.is_null) references.push_back(pointer.value);
  }
  return references;
}

std::uint64_t distance_to(const std::vector<Address>& references, Bits address) {
  auto least = std::numeric_limits<std::uint64_t>::max();
  for (const auto reference : references) least = std::min(least, least_distance(address, reference));
  return least;
}

// Of `distances`, and as many zeros as there are innocent lanes: the least that is far above the one before it, among
// the upper `share` of them.
std::optional<std::uint64_t> first_beyond_gap(std::vector<std::uint64_t> distances, std::size_t innocent,
                                              std::size_t share, std::uint64_t ratio, std::uint64_t at_least) {
  distances.resize(distances.size() + innocent);
  std::ranges::sort(distances);
  const auto count = distances.size();
  for (auto at = count - std::min(count - 1, std::max<std::size_t>(count / share, 1)); at < count; ++at) {
    if (distances[at] >= at_least && distances[at] / ratio >= distances[at - 1]) return distances[at];
  }
  return std::nullopt;
}

Outliers far_from_the_rest(const WarpAddresses& addresses) {
  const auto& suspects = addresses.suspects;
  const auto bases = bases_of(addresses.pointers);
  auto references = known_addresses(addresses.pointers, addresses.innocent);
  // With no base, as when pointers come from a table, a large majority stands in for one.
  auto sorted = suspects;
  std::ranges::sort(sorted, {}, &Bits::value);
  const auto middle = sorted[sorted.size() / 2];
  const bool by_majority = bases.empty() && sorted.size() >= 8 && middle.has(~dataflow::word_bits);
  if (references.empty() && !by_majority) return {};
  std::vector<std::uint64_t> distances;
  for (const auto address : suspects) {
    const auto to_middle = std::max(least_distance(address, middle.least()), middle.most() - middle.least()) -
                           (middle.most() - middle.least());
    distances.push_back(by_majority ? std::min(to_middle, distance_to(references, address))
                                    : distance_to(references, address));
  }

  // A lane that is before the start of its array may be the bad one, however near it is.
  const bool has_underrun =
      bases.size() == 1 && std::ranges::any_of(suspects, [&](Bits address) {
        return address.most() / gpu_page < bases[0] / gpu_page && least_distance(address, bases[0]) < 64 * mib;
      });
  const auto least_gap = has_underrun                                       ? beyond_any_array
                         : addresses.includes_bad_address && !bases.empty() ? 64 * mib
                                                                            : gib;
  const auto gap = first_beyond_gap(distances, addresses.innocent.size(), bases.empty() ? 4 : 2, 16, least_gap);
  const auto furthest = std::ranges::max(distances);
  const auto is_beyond = [&](std::size_t at) {
    const bool is_below = !bases.empty() && suspects[at].most() < std::ranges::min(bases);
    return !bases.empty() && distances[at] >= (is_below ? gib : beyond_any_array);
  };
  const auto is_odd = [&](std::size_t at) { return gap && distances[at] >= *gap; };
  const auto is_guilty = [&](std::size_t at) {
    return is_beyond(at) || (is_odd(at) && (distances[at] >= gib || distances[at] >= furthest / 16));
  };
  Outliers odd{positions_where(addresses, is_guilty)};
  auto nearest_guilty = furthest;
  for (const auto at : odd.guilty) nearest_guilty = std::min(nearest_guilty, distances[at]);
  // Where most lanes are far out, there is no telling where the array ends.
  odd.doubtful = positions_where(addresses, [&](std::size_t at) {
    return !is_guilty(at) && (is_odd(at) || (!gap && distances[at] >= std::max(gib, nearest_guilty / 4)));
  });
  odd.reason = odd.guilty.size() == suspects.size() && addresses.innocent.empty()
                   ? "the address is far from every pointer that the kernel was given"
                   : "the address is far from the others, and from every pointer that the kernel was given";
  return odd;
}

using Pages = std::map<Address, Positions>;

// Lanes side by side that cross into a new page have most likely run off the end of their array there.
Outliers across_a_boundary(const WarpAddresses& addresses, const Pages& pages) {
  const auto lower = pages.begin()->first;
  if (pages.size() != 2 || pages.rbegin()->first != lower + 1) return {};
  const auto bases = bases_of(addresses.pointers);
  auto references = bases.empty() ? known_addresses(addresses.pointers) : bases;
  const auto holds_one = [&](Address page) {
    return std::ranges::any_of(references, [&](Address reference) { return reference / gpu_page == page; });
  };
  const bool comes_from_above = bases.size() == 1 && bases[0] / gpu_page > lower;
  if (comes_from_above)
    return {pages.begin()->second, {}, "the address is just before the 2 MiB page in which the other lanes are"};
  if (holds_one(lower + 1)) return {};
  return {pages.rbegin()->second, {}, "the address is just past the 2 MiB page in which the other lanes are"};
}

// If any lane is past the end of an array, the one furthest along is.
Outliers furthest_along(const WarpAddresses& addresses, const Pages& pages) {
  const auto bases = bases_of(addresses.pointers);
  if (bases.size() != 1) return {};
  const auto base = bases[0] / gpu_page;
  if (pages.size() == 2 && pages.contains(base)) {
    return {(pages.begin()->first == base ? *pages.rbegin() : *pages.begin()).second,
            {},
            "the other lanes are in the same 2 MiB page as the pointer that they start from"};
  }
  if (pages.begin()->first < base) return {};
  const auto last = pages.rbegin();
  const bool stands_apart = last->first - base > 2 * (std::next(last)->first - base + 1);
  if (!stands_apart) return {{}, last->second, {}};
  return {last->second, {}, "the address is over twice as far from the pointer as any other lane's"};
}

}  // namespace

Outliers find_outliers(const WarpAddresses& addresses) {
  if (addresses.suspects.empty()) return {};
  auto far = far_from_the_rest(addresses);
  const auto page_is_known = [](Bits address) { return address.has(~(gpu_page - 1)); };
  if (!far.guilty.empty() || !addresses.includes_bad_address || !std::ranges::all_of(addresses.suspects, page_is_known))
    return far;

  Pages pages;
  for (std::size_t at = 0; at < addresses.suspects.size(); ++at)
    pages[addresses.suspects[at].value / gpu_page].push_back(at);
  for (const auto address : addresses.innocent) pages.erase(address / gpu_page);
  if (pages.empty()) return far;
  if (pages.size() == 1) {
    return {pages.begin()->second,
            {},
            pages.begin()->second.size() == addresses.suspects.size() && addresses.innocent.empty()
                ? "all lanes are in one 2 MiB page, so if one is wrong all are"
                : "the other lanes' pages gave them data"};
  }
  auto odd = across_a_boundary(addresses, pages);
  return odd.guilty.empty() ? furthest_along(addresses, pages) : odd;
}

Reach reach_of(const std::vector<Pointer>& pointers, Bits address) {
  const auto references = known_addresses(pointers);
  const auto distance = distance_to(references, address);
  if (references.empty()) return Reach::middling;
  return distance < 64 * mib           ? Reach::near
         : distance < gib              ? Reach::middling
         : distance < beyond_any_array ? Reach::far
                                       : Reach::beyond;
}

}  // namespace warpsight::faults
