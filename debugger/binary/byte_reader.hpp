#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace warpsight::sass {

// Reads little-endian fields in turn. Past the end it gives zeros, and remembers having done so.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::uint64_t start = 0) : bytes_(bytes) { take(start); }

  bool done() const { return position_ == bytes_.size(); }
  bool overran() const { return overran_; }
  std::size_t position() const { return position_; }

  std::string_view take(std::uint64_t count) {
    if (count > bytes_.size() - position_) {
      overran_ = true;
      position_ = bytes_.size();
      return {};
    }
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }

  template <class T>
  T read() {
    T value{};
    if (const auto field = take(sizeof value); !field.empty()) std::memcpy(&value, field.data(), field.size());
    return value;
  }

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
  bool overran_ = false;
};

// The string at `offset` of a string table. Longer names than the limit, far above any real one, are cut.
inline std::string_view string_at(std::string_view table, std::uint64_t offset) {
  constexpr std::size_t longest_name = 1 << 16;
  if (offset >= table.size()) return {};
  const auto rest = table.substr(offset, longest_name);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace warpsight::sass
