#include <unistd.h>

#include <array>

#include "base/error.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "ui_tty/prompt/line_reader.hpp"

namespace warpsight {
namespace {

class PlainReader : public LineReader {
 public:
  std::optional<std::string> read(const std::string& /*prompt*/) override {
    constexpr std::size_t max_line_length = 1 << 20;
    while (!ended_ && buffer_.find_first_of("\r\n") == std::string::npos) {
      if (buffer_.size() > max_line_length)
        fail("A line of input is longer than the limit of {}.", byte_size(max_line_length));
      fill();
    }
    if (buffer_.empty()) return std::nullopt;
    const auto end = std::min(buffer_.find_first_of("\r\n"), buffer_.size());
    const auto lines = split_lines(std::string_view(buffer_).substr(0, end));
    std::string line(lines.empty() ? "" : lines.front());
    buffer_.erase(0, end + (buffer_.compare(end, 2, "\r\n") == 0 ? 2 : 1));
    return line;
  }

  void abandon() override {
    ended_ = true;
    buffer_.clear();
    readable_.set();
  }

 private:
  void fill() {
    readable_ = {};
    {
      const ReadWatch watch(STDIN_FILENO, [this] { readable_.set(); });
      readable_.get();
    }
    if (ended_) return;
    std::array<char, 4096> bytes;
    const ssize_t count = ::read(STDIN_FILENO, bytes.data(), bytes.size());
    if (count > 0) buffer_.append(bytes.data(), count);
    ended_ = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
  }

  std::string buffer_;
  Future<> readable_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<LineReader> make_plain_reader() { return std::make_unique<PlainReader>(); }

}  // namespace warpsight
