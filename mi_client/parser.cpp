#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.hpp"
#include "mi_client/record.hpp"

namespace warpsight::mi {
namespace {

constexpr auto name_letters = [] {
  std::array<bool, 256> table{};
  for (const unsigned char letter :
       std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")) {
    table[letter] = true;
  }
  return table;
}();

bool is_octal(char letter) { return letter >= '0' && letter <= '7'; }

char escaped_letter(char letter) {
  switch (letter) {
    case 'a': return '\a';
    case 'b': return '\b';
    case 'e': return '\x1b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'v': return '\v';
    default: return letter;
  }
}

RecordType type_marked_by(char mark) {
  switch (mark) {
    case '^': return RecordType::result;
    case '*': return RecordType::exec;
    case '+': return RecordType::status;
    case '=': return RecordType::notify;
    case '~': return RecordType::console;
    case '@': return RecordType::target;
    case '&': return RecordType::log;
    default: return RecordType::foreign;
  }
}

}  // namespace

// Strings without escapes, nearly all, stay views of the line. The line's final NUL ends every scan.
class Parser {
 public:
  Record parse(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const auto digits = std::min(line.find_first_not_of("0123456789"), line.size());
    start_at(line.substr(digits));
    record_.token_ = parse_unsigned(line.substr(0, digits));
    record_.type_ = type_marked_by(*at_);
    if (record_.type_ == RecordType::foreign || !read_after_mark()) {
      start_at(line);
      record_ = {};
      record_.type_ = trim(line) == "(gdb)" ? RecordType::prompt : RecordType::foreign;
      record_.text_ = storage_->line;
    }
    record_.storage_ = storage_;
    return std::move(record_);
  }

 private:
  void start_at(std::string_view text) {
    storage_->line = text;
    storage_->nodes.clear();
    at_ = storage_->line.c_str();
    end_ = at_ + text.size();
  }

  bool read_after_mark() {
    ++at_;
    if (record_.type_ == RecordType::console || record_.type_ == RecordType::target ||
        record_.type_ == RecordType::log) {
      if (*at_ != '"') return false;
      record_.text_ = read_string();
      return true;
    }
    record_.kind_ = read_name();
    // A class is in lower case, and cuda-gdb has been known to leave out the comma after it.
    record_.kind_ = record_.kind_.substr(0, record_.kind_.find_first_not_of("abcdefghijklmnopqrstuvwxyz-"));
    at_ = record_.kind_.data() + record_.kind_.size();
    if (record_.kind_.empty() || (at_ != end_ && *at_ != ',' && !record_.token_)) return false;
    constexpr std::size_t typical_bytes_per_node = 16;
    storage_->nodes.reserve(1 + (end_ - at_) / typical_bytes_per_node);
    read_members({}, 0);
    return true;
  }

  std::string_view read_name() {
    const char* const start = at_;
    const char* at = start;
    while (name_letters[static_cast<unsigned char>(*at)]) ++at;
    at_ = at;
    return {start, at};
  }

  std::string_view read_string() {
    const char* const start = at_ + 1;
    const char* at = start;
    while (*at != '"' && *at != '\\' && at != end_) ++at;
    if (*at == '"') {
      at_ = at + 1;
      return {start, at};
    }
    at_ = start;
    return read_escaped_string();
  }

  std::string_view read_escaped_string() {
    auto& text = storage_->unescaped;
    if (text.empty()) text.reserve(end_ - at_);  // Enough for every later string too, so views stay valid.
    const std::size_t start = text.size();
    while (at_ != end_ && *at_ != '"') {
      if (*at_ != '\\' || at_ + 1 == end_) {
        text += *at_++;
      } else if (is_octal(*++at_)) {
        int byte = 0;
        for (int digit = 0; digit < 3 && is_octal(*at_); ++digit) byte = byte * 8 + (*at_++ - '0');
        text += static_cast<char>(byte);
      } else {
        text += escaped_letter(*at_++);
      }
    }
    if (at_ == end_) {
      record_.malformed_ = true;
    } else {
      ++at_;
    }
    return std::string_view(text).substr(start);
  }

  // Tuples and lists are read alike, because gdb mixes named and bare values in both.
  void read_members(std::string_view name, int depth) {
    auto& nodes = storage_->nodes;
    const std::size_t self = nodes.size();
    nodes.push_back({.name = name});
    while (at_ != end_ && (depth == 0 || (*at_ != '}' && *at_ != ']'))) {
      if (*at_ == ',') {
        ++at_;
      } else {
        read_member(depth);
      }
    }
    if (at_ != end_) {
      ++at_;
    } else if (depth > 0) {
      record_.malformed_ = true;
    }
    nodes[self].descendants = nodes.size() - self - 1;
  }

  void read_member(int depth) {
    const auto name = read_name();
    if (*at_ == '=') ++at_;
    if (*at_ == '"') {
      const auto text = read_string();
      storage_->nodes.push_back(
          {.name = name, .text = text.data(), .text_size = static_cast<std::uint32_t>(text.size())});
    } else if (*at_ != '{' && *at_ != '[') {
      record_.malformed_ = true;
      if (name.empty() && at_ != end_) ++at_;
    } else if (depth < max_nesting) {
      ++at_;
      read_members(name, depth + 1);
    } else {
      record_.malformed_ = true;
      at_ = end_;
    }
  }

  std::shared_ptr<Record::Storage> storage_ = std::make_shared<Record::Storage>();
  Record record_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

Record Record::parse(std::string_view line) { return Parser().parse(line); }

}  // namespace warpsight::mi
