#pragma once

// The records of `compute-sanitizer --xml`, as values.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/model/report.hpp"

namespace warpsight {

struct SanitizerRecord {
  std::string kind;   // "Precise", "Imprecise", "StackOverflow", "Hazard", "Api"…
  std::string level;  // "Error"
  std::string text;
  std::optional<BlockIndex> block;
  std::optional<ThreadIndex> thread;

  std::string error;  // "out of bounds", or for an API call "cudaErrorLaunchFailure".
  std::string space;  // "__global__"
  std::string direction;
  std::optional<std::uint64_t> size;
  std::optional<Address> address;

  std::vector<Frame> device_frames;  // Innermost first, as are the others.
  std::vector<Frame> host_frames;
  std::vector<Frame> python_frames;

  std::optional<Rival> rival;  // Of a hazard: the earlier access. The fields above tell of the later.
};

// Takes the whole records of a file that was cut short, too. Fails on one that isn't well formed.
std::vector<SanitizerRecord> parse_sanitizer_xml(std::string_view text);

}  // namespace warpsight
