#pragma once

// How bytes travel over a link: out as arguments of the shell's printf, and back with marks among them (agent.sh).

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::remote {

// Formats for printf that print `bytes`, each at most `limit` long. They are printable ASCII with no single quote.
std::vector<std::string> printf_formats(std::string_view bytes, std::size_t limit);

// Parts a stream, cut anywhere, into bytes and marks. A mark is `opening`, its words and a newline.
class MarkScanner {
 public:
  static constexpr std::size_t max_words_length = 8192;
  using Handler = std::function<void(std::string_view)>;

  MarkScanner(std::string opening, Handler on_bytes, Handler on_mark);
  // Keeps back only what may be the start of a mark.
  void scan(std::string_view bytes);

 private:
  std::size_t unfinished_opening(std::string_view text) const;

  std::string opening_;
  Handler on_bytes_;
  Handler on_mark_;
  std::string kept_;
};

}  // namespace warpsight::remote
