#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace warpsight::agent {

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  const auto product = (hash ^ word) * 0x9e37'79b9'7f4a'7c15;
  return product ^ product >> 29;
}

constexpr std::uint64_t mix(std::uint64_t hash, std::string_view text) {
  for (const char letter : text) hash = mix(hash, static_cast<unsigned char>(letter) + 1U);
  return hash;
}

// A map of fixed size that never allocates. When a key's few places are all taken, a new key replaces one of the
// others. Keys are never zero.
template <class Value, std::size_t capacity>
class HashMap {
 public:
  Value* find(std::uint64_t key) {
    auto& entry = place_of(key);
    return entry.key == key ? &entry.value : nullptr;
  }

  // A new value is all zeros.
  Value& operator[](std::uint64_t key) {
    auto& entry = place_of(key);
    if (entry.key != key) entry = {key, {}};
    return entry.value;
  }

  void clear() { entries_.fill({}); }

 private:
  struct Entry {
    std::uint64_t key;
    Value value;
  };

  Entry& place_of(std::uint64_t key) {
    constexpr std::size_t places = 16;
    const auto hash = mix(0, key);
    const auto first = hash >> 32;
    for (std::size_t step = 0; step < places; ++step) {
      auto& entry = entries_[(first + step) % capacity];
      if (entry.key == key || entry.key == 0) return entry;
    }
    return entries_[(first + hash % places) % capacity];
  }

  std::array<Entry, capacity> entries_;
};

}  // namespace warpsight::agent
