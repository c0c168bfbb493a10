#include "debugger/diagnosis/wording/wording.hpp"

#include <fmt/format.h>

#include <cctype>

#include "base/text.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "debugger/model/ranges.hpp"

namespace warpsight {

std::uint64_t count_of(const std::vector<IndexRange>& ranges) {
  std::uint64_t count = 0;
  for (const auto& range : ranges) count += range.last - range.first + 1;
  return count;
}

std::string signed_number(std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  return number < 0 ? "-" + with_commas(0 - bits) : with_commas(bits);
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string describe_source(const std::string& element, std::optional<Address> address) {
  if (!address) return element.empty() ? "memory" : element;
  return element.empty() ? fmt::format("{:#x}", *address) : fmt::format("{} (at {:#x})", element, *address);
}

std::string describe(const BadIndex& index) {
  return fmt::format("The index{} was loaded from {}.{}", index.value ? " " + signed_number(*index.value) : "",
                     describe_source(index.element, index.loaded_from),
                     index.limit ? fmt::format(" The limit is {}.", signed_number(*index.limit)) : "");
}

std::string describe_ranges(std::string_view noun, const std::vector<IndexRange>& ranges, Extent extent) {
  constexpr std::size_t most_shown = 6;
  const auto index = [&](std::uint64_t position) {
    return extent.y <= 1 && extent.z <= 1 ? std::to_string(position) : to_string(from_linear<Extent>(position, extent));
  };
  std::vector<StridedRange> plain;
  plain.reserve(ranges.size());
  for (const auto& range : ranges) plain.push_back({range.first, range.last});
  return fmt::format("{}{} {}", noun, count_of(ranges) == 1 ? "" : "s", format_ranges(plain, {"-", most_shown, index}));
}

std::string describe_threads(const std::vector<ThreadSet>& sets, const Grid& grid) {
  constexpr std::size_t most_shown = 3;
  std::vector<std::string> parts;
  std::uint64_t hidden = 0;
  for (const auto& set : sets) {
    if (parts.size() == most_shown) {
      hidden += count_of(set.blocks);
      continue;
    }
    const auto blocks = describe_ranges("block", set.blocks, grid.blocks);
    const bool whole = count_of(set.threads) == volume(grid.threads) && volume(grid.threads) > 1;
    parts.push_back(whole ? "all of " + blocks : blocks + " " + describe_ranges("thread", set.threads, grid.threads));
  }
  if (hidden != 0) parts.push_back("threads of " + counted(hidden, "more block"));
  return join(parts, "; ");
}

std::string describe_wait(const WaitGroup& group) {
  const bool one = group.thread_count == 1;
  const auto verb = [&](std::string_view stem, std::string_view rest) {
    return fmt::format("{}{}{}", stem, one ? "s" : "", rest);
  };
  switch (group.state) {
    case WaitState::block_barrier: return verb("wait", " at a block barrier");
    case WaitState::named_barrier:
      return verb("wait", group.barrier ? fmt::format(" at barrier {}", *group.barrier) : " at a named barrier");
    case WaitState::cluster_barrier: return verb("wait", " at a cluster barrier");
    case WaitState::mbarrier: return verb("wait", " on an mbarrier");
    case WaitState::warp_sync: return verb("wait", one ? " for its warp" : " for other lanes");
    case WaitState::spinning: return verb("spin", " in a polling loop");
    case WaitState::lock: return verb("wait", " for a lock");
    case WaitState::sleeping: return verb("sleep", "");
    case WaitState::dependency: return verb("wait", " for asynchronous work");
    case WaitState::computing: return one ? "is still computing" : "are still computing";
    case WaitState::unknown: break;
  }
  return one ? "is stopped" : "are stopped";
}

std::string role_of(const WaitGroup& group) {
  const Frame* const leading = leading_frame(group.frames);
  if (leading == nullptr || leading == group.frames.data()) return "";
  const auto owner = owner_of(leading[-1]);
  return owner == CodeOwner::library || owner == CodeOwner::primitive ? unqualified_name(leading[-1].function) : "";
}

std::string describe_place(const WaitGroup& group) {
  const Frame* const leading = leading_frame(group.frames);
  if (leading == nullptr || place(*leading).empty()) return fmt::format("{:#x}", group.pc);
  if (const auto role = role_of(group); !role.empty()) return role + " at " + place(*leading);
  const auto outermost = is_user_code(group.frames.back()) ? place(group.frames.back()) : "";
  return outermost.empty() || outermost == place(*leading) ? place(*leading) : place(*leading) + " from " + outermost;
}

}  // namespace warpsight
