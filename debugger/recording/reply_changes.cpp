#include "debugger/recording/reply_changes.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

namespace warpsight::recording {
namespace {

// A long session asks ever new queries. Forgetting them only makes the file larger.
constexpr std::size_t most_bytes_held = 64 << 20;

}  // namespace

std::optional<ReplyChange> ReplyChanges::next(const std::string& context, const std::string& query, std::string text) {
  if (bytes_held_ > most_bytes_held) {
    latest_.clear();
    bytes_held_ = 0;
  }
  const std::pair key(query, context);
  // Without an answer for this thread, a neighbour's serves.
  auto base = latest_.lower_bound(key);
  if (base != latest_.begin() && (base == latest_.end() || base->first.first != query)) --base;
  std::optional<ReplyChange> change;
  if (base != latest_.end() && base->first.first == query) {
    const std::string_view earlier = base->second.text;
    const std::size_t at_start = std::ranges::mismatch(text, earlier).in1 - text.begin();
    const auto rest = std::string_view(text).substr(at_start);
    const std::size_t at_end =
        std::mismatch(rest.rbegin(), rest.rend(), earlier.rbegin(), earlier.rend() - at_start).first - rest.rbegin();
    change = {base->second.number, base->first == key, at_start, at_end,
              std::string(rest.substr(0, rest.size() - at_end))};
  }
  auto& latest = latest_[key];
  bytes_held_ += text.size() - latest.text.size();
  latest = {count_++, std::move(text)};
  return change;
}

}  // namespace warpsight::recording
