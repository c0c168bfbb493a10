#include "debugger/diagnosis/faults/odd_one_out.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

namespace warpsight::faults {
namespace {

using Lanes = std::vector<std::size_t>;
constexpr Address array_start = 0x7f0000000000;
constexpr std::int64_t one_mib = 1 << 20;
constexpr std::int64_t one_gib = 1 << 30;

template <class Offset>
Outliers odd_lanes(Offset offset, bool includes_bad_address = true) {
  WarpAddresses addresses{.pointers = {{"parameter 1", array_start, true}},
                          .includes_bad_address = includes_bad_address,
                          .memory_size = largest_memory(90)};
  for (std::int64_t lane = 0; lane < 32; ++lane)
    addresses.suspects.push_back(dataflow::Bits::exactly(array_start + offset(lane)));
  return find_outliers(addresses);
}

TEST_CASE("the odd one out is named", "[faults]") {
  CHECK(odd_lanes([](auto lane) { return lane == 9 ? 8 * one_gib : lane; }).guilty == Lanes{9});
  CHECK(odd_lanes([](auto lane) {
          return lane == 3 ? -2 * one_gib : lane == 9 ? 900 * one_gib : lane;
        }).guilty == Lanes{3, 9});
  CHECK(odd_lanes([](auto lane) { return 4 * (lane - 1); }).guilty == Lanes{0});
  CHECK(odd_lanes([](auto lane) { return 5 * one_gib + 4 * (lane - 30); }).guilty == Lanes{30, 31});
  CHECK(odd_lanes([](auto lane) { return lane == 9 ? 100 * one_gib : lane * 300 * one_mib; }).guilty == Lanes{9});
  CHECK(odd_lanes([](auto lane) { return 4 * lane; }).guilty.size() == 32);
}

TEST_CASE("no lane is named where the array may simply be large", "[faults]") {
  CHECK(odd_lanes([](auto lane) { return lane * 256 * one_mib; }).guilty.empty());
  CHECK(odd_lanes([](auto lane) { return lane * 13 % 32 * 100 * one_mib; }).guilty.empty());
  // The far lane may be inside the array, and the lane just below it outside.
  CHECK(odd_lanes([](auto lane) { return lane == 5 ? 3 * one_gib : lane == 27 ? -4 : lane; }).guilty.empty());
}

TEST_CASE("a lane that may be inside an array as large as the GPU's memory is not guilty", "[faults]") {
  const auto spread = odd_lanes([](auto lane) { return lane == 1 ? 4000 * one_gib : lane * 2 * one_gib; });
  CHECK(spread.guilty == Lanes{1});
  for (const auto bad : {4000 * one_gib, -3 * one_gib, -200 * one_mib}) {
    const auto odd = odd_lanes([=](auto lane) { return lane == 3 ? bad : lane == 9 ? 60 * one_gib : lane; });
    CHECK(std::ranges::count(odd.guilty, 9U) == 0);
    CHECK(std::ranges::count(odd.doubtful, 9U) == (odd.guilty.empty() ? 0 : 1));
  }
  CHECK(odd_lanes([](auto lane) { return lane == 9 ? 60 * one_gib : lane; }, false).guilty.empty());
}

TEST_CASE("after a loop has run on, only a wild address counts", "[faults]") {
  CHECK(odd_lanes([](auto lane) { return 4 * lane; }, false).guilty.empty());
  CHECK(odd_lanes([](auto lane) { return lane == 9 ? 200 * one_mib : lane; }, false).guilty.empty());
  CHECK(odd_lanes([](auto lane) { return lane == 9 ? 200 * one_gib : lane; }, false).guilty == Lanes{9});
}

}  // namespace
}  // namespace warpsight::faults
