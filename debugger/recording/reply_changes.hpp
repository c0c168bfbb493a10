#pragma once

// From one stop or lane to the next, most answers change in one place or not at all. Such an answer is stored as its
// change from an earlier one.

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace warpsight::recording {

struct ReplyChange {
  std::size_t base = 0;  // The earlier answer, which is to the same query. Answers are counted from 0.
  bool same_context = false;
  std::size_t kept_at_start = 0;  // Bytes of the earlier text.
  std::size_t kept_at_end = 0;
  std::string between;
};

class ReplyChanges {
 public:
  // Call it for every answer, in order. Empty if the answer has to be stored whole.
  std::optional<ReplyChange> next(const std::string& context, const std::string& query, std::string text);

 private:
  struct Earlier {
    std::size_t number = 0;
    std::string text;
  };

  // By query and context.
  std::map<std::pair<std::string, std::string>, Earlier> latest_;
  std::size_t count_ = 0;
  std::size_t bytes_held_ = 0;
};

}  // namespace warpsight::recording
