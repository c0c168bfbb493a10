#pragma once

// Says many threads' values in few words, and points at those that stand out.

#include <cstdint>
#include <string>
#include <vector>

namespace warpsight {

struct NumberedValue {
  std::uint32_t position = 0;  // A lane, or a thread's linear index in its block.
  std::string text;
  bool failed = false;
};

enum class Oddity { none, not_a_number, infinite, odd_one_out };

// One for each value. The odd one out is alone against at least three others that agree or count evenly, lies
// orders of magnitude outside the rest, or is the only zero among fractions. A -inf that several share is a mask.
std::vector<Oddity> find_oddities(const std::vector<NumberedValue>& values);

// Values at `positions`: all equal to `first`, or counting from `first` to `last` by `step`.
struct Fold {
  std::vector<std::uint32_t> positions;
  std::string first;
  std::string last;  // Empty when they are equal.
  std::string step;
  bool failed = false;
  Oddity oddity = Oddity::none;
};

// `values` are in order of position. Every position is in exactly one fold; folds are in order of their first.
std::vector<Fold> fold_values(const std::vector<NumberedValue>& values);

// "0..4, 6, 8..31", "0..30 by 3"
std::string describe_positions(const std::vector<std::uint32_t>& positions);

}  // namespace warpsight
