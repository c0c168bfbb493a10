#include "debugger/diagnosis/faults/odd_one_out.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace warpsight::faults {
namespace {

using dataflow::Bits;

constexpr std::uint64_t mib = 1 << 20;
constexpr std::uint64_t gib = 1 << 30;

// These thresholds are judgements about real programs, not facts of the hardware. Each is set so that a doubt names
// nobody.
//
// An overrun by a wrong bound or stride ends within a few rows of its array, and the driver packs arrays together.
// Within this distance of a pointer, 32 pages, an address therefore says nothing by its distance alone.
constexpr std::uint64_t neighbourhood = 64 * mib;
// A wrapped or garbage 32-bit index moves an address by 2 GiB or more on average, even for bytes. Half of that is also
// more than any program steps backwards from a pointer that it was given.
constexpr std::uint64_t wild_distance = gib;
// Of 32 lanes at random places in one array, the furthest is 16 times as far as the next with a chance of 16^-31. A
// strided walk has its widest step at the start, from one stride to two.
constexpr std::uint64_t gap_ratio = 16;
// Where no pointer is known to be the base, the median address stands in for it. That needs a clear majority: a quarter
// of a warp must take part, and only a quarter of those can be outliers. With a base, half can be.
constexpr std::size_t fewest_for_a_majority = 8;
constexpr std::size_t one_in_without_base = 4;
constexpr std::size_t one_in_with_base = 2;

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

// Sorts the distances, with a zero for each innocent lane, and gives the first that is far above the one before it. At
// most one in `one_in` of them may lie beyond that gap.
std::optional<std::uint64_t> first_beyond_gap(std::vector<std::uint64_t> distances, std::size_t innocent,
                                              std::size_t one_in, std::uint64_t at_least) {
  distances.resize(distances.size() + innocent);
  std::ranges::sort(distances);
  const auto count = distances.size();
  for (auto at = count - std::min(count - 1, std::max<std::size_t>(count / one_in, 1)); at < count; ++at) {
    if (distances[at] >= at_least && distances[at] / gap_ratio >= distances[at - 1]) return distances[at];
  }
  return std::nullopt;
}

// From each suspect to the nearest address that is taken to be valid. Empty if there is no such address.
std::vector<std::uint64_t> distances_of(const WarpAddresses& addresses, bool has_base) {
  const auto references = known_addresses(addresses.pointers, addresses.innocent);
  auto sorted = addresses.suspects;
  std::ranges::sort(sorted, {}, &Bits::value);
  const auto median = sorted[sorted.size() / 2];
  const bool by_majority = !has_base && sorted.size() >= fewest_for_a_majority && median.has(~dataflow::word_bits);
  if (references.empty() && !by_majority) return {};
  std::vector<std::uint64_t> distances;
  for (const auto address : addresses.suspects) {
    const auto slack = median.most() - median.least();
    const auto to_median = std::max(least_distance(address, median.least()), slack) - slack;
    distances.push_back(std::min(by_majority ? to_median : dataflow::all_bits, distance_to(references, address)));
  }
  return distances;
}

// An outlier within the GPU's memory size may still be inside a huge array. It is guilty only if the fault is among
// these addresses, and no lane that is plainly outside its array can account for it.
Outliers far_from_the_rest(const WarpAddresses& addresses) {
  const auto& suspects = addresses.suspects;
  const auto bases = bases_of(addresses.pointers);
  const auto distances = distances_of(addresses, !bases.empty());
  if (distances.empty()) return {};
  const auto gap =
      first_beyond_gap(distances, addresses.innocent.size(), bases.empty() ? one_in_without_base : one_in_with_base,
                       addresses.includes_bad_address && !bases.empty() ? neighbourhood : wild_distance);
  const auto is_outlier = [&](std::size_t at) { return gap && distances[at] >= *gap; };
  const auto is_below = [&](std::size_t at) {
    return !bases.empty() && suspects[at].most() / gpu_page < std::ranges::min(bases) / gpu_page;
  };
  const auto is_outside = [&](std::size_t at) {
    return (!bases.empty() || is_outlier(at)) &&
           distances[at] >= (is_below(at) ? wild_distance : addresses.memory_size);
  };
  const bool is_accounted_for =
      !positions_where(addresses, [&](std::size_t at) { return is_outside(at) || is_below(at); }).empty();
  // Where an instruction has overwritten part of each address, a lane that seems near may have been before the array.
  const auto may_hide_an_underrun = [&](std::size_t at) {
    return !bases.empty() && !is_outlier(at) && suspects[at].least() / gpu_page < std::ranges::min(bases) / gpu_page;
  };
  const bool may_be_accounted_for = !positions_where(addresses, may_hide_an_underrun).empty();
  const auto furthest = std::ranges::max(distances);
  const auto is_guilty = [&](std::size_t at) {
    return is_outside(at) ||
           (is_outlier(at) && addresses.includes_bad_address &&
            (is_below(at) || (!is_accounted_for && (suspects[at].is_exact() || !may_be_accounted_for))) &&
            distances[at] >= std::min(wild_distance, furthest / gap_ratio));
  };
  Outliers odd{positions_where(addresses, is_guilty)};
  // With no gap, there is no telling where the array ends. Lanes about as far out as a guilty one may be guilty too.
  constexpr std::uint64_t about_as_far = 4;
  auto nearest_guilty = furthest;
  for (const auto at : odd.guilty) nearest_guilty = std::min(nearest_guilty, distances[at]);
  odd.doubtful = positions_where(addresses, [&](std::size_t at) {
    return !is_guilty(at) && (is_outlier(at) || is_below(at) ||
                              (!gap && distances[at] >= std::max(wild_distance, nearest_guilty / about_as_far)));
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
  // Lanes at equal strides are at most twice as far as their neighbours. Several of those may be past the end, so none
  // leads.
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
  return distance < neighbourhood ? Reach::near : distance < wild_distance ? Reach::middling : Reach::far;
}

// From NVIDIA's data sheets: the A100 has up to 80 GB, the H200 and GH200 up to 144, and the B300 has 288.
std::uint64_t largest_memory(std::uint32_t architecture) {
  return (architecture < 90 ? 80 : architecture == 90 ? 144 : 288) * gib;
}

}  // namespace warpsight::faults
