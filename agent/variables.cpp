// There are two searches. The quick one reads the locals of the user's innermost frames, whenever the user's code has
// moved on. The wide one also follows globals, attributes and containers. Other threads may change those, so each of
// its reads is a system call, and it has a budget of time.

#include "agent/variables.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <ctime>
#include <utility>

#include "agent/hash_map.hpp"
#include "agent/store.hpp"
#include "agent/tensors.hpp"

namespace warpsight::agent {
namespace {

// In a type object.
constexpr int type_name_at = 24;
constexpr int type_flags_at = 168;
constexpr int type_base_at = 256;
constexpr int type_dict_offset_at = 288;

// In nanoseconds. The wide search earns half a percent of the job's time. A line's first visits may use all that is
// saved up, and later ones only what is above the reserve.
constexpr std::int64_t most_saved = 150'000'000;
constexpr std::int64_t reserve = 100'000'000;
constexpr std::int64_t elapsed_per_earned = 200;
constexpr std::uint32_t first_visits = 4;
constexpr int most_objects = 600;  // In one wide search.

std::int64_t nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

TensorLibrary library_of_owned(std::uint64_t object) {
  auto type = load<std::uint64_t>(object + object_type);
  for (auto base = load<std::uint64_t>(type + type_base_at); base != 0 && load<std::uint64_t>(base + type_base_at) != 0;
       base = load<std::uint64_t>(base + type_base_at)) {
    type = base;
  }
  return library_of(load<const char*>(type + type_name_at));
}

void search_locals(const LiveFrame& frame) {
  for (std::uint64_t index = 0, count = local_count(frame); index < count; ++index) {
    const auto value = local_value(frame, index);
    const auto library = value == 0 ? TensorLibrary::none : library_of_owned(value);
    if (library != TensorLibrary::none) note_owned_tensor(library, value, local_name(frame, index));
  }
}

enum class Shape : std::uint8_t { other, tensor, tuple, list, dict, string, cell, instance };

struct TypeFacts {
  Shape shape;
  TensorLibrary library;
  std::int32_t dict_offset;
};

using ShortText = std::array<char, 64>;

class WideSearch {
 public:
  explicit WideSearch(const PythonLayout& layout) : layout_(layout) {}

  void search(const LiveFrame& frame, bool has_useful_names) {
    is_named_ = has_useful_names;
    const auto names = load<std::uint64_t>(frame.code + layout_.names);
    mentioned_ = {as_pointer<const std::uint64_t>(names + layout_.items), load<std::uint64_t>(names + object_length)};
    const int depth = has_useful_names ? 12 : 1;
    for (std::uint64_t index = 0, count = local_count(frame); index < count; ++index) {
      visit_as("%s", local_name(frame, index), local_value(frame, index), depth);
    }
    if (!has_useful_names) return;
    for_each_entry(load<std::uint64_t>(frame.frame + layout_.globals), [&](auto key, auto value) {
      if (is_mentioned(key)) visit_as("%s", key, value, depth);
    });
  }

 private:
  bool is_mentioned(std::uint64_t name) const { return std::ranges::find(mentioned_, name) != mentioned_.end(); }

  // Empty unless it is a short ASCII string.
  ShortText text_of(std::uint64_t string) const {
    const auto head = read_unowned<std::array<char, 48 + sizeof(ShortText)>>(string);
    const auto length = load<std::uint64_t>(reinterpret_cast<std::uint64_t>(&head[object_length]));
    ShortText text{};
    if ((head[string_flags] & 0x60) == 0x60 && length < text.size()) {
      std::memcpy(text.data(), &head[layout_.ascii_text], length);
    }
    return text;
  }

  TypeFacts facts_of(std::uint64_t object) {
    static HashMap<TypeFacts, 4096> known;
    const auto type = read_unowned<std::uint64_t>(object + object_type);
    if (type == 0) return {};
    if (const auto* const facts = known.find(type)) return *facts;
    return known[type] = examine(type);
  }

  TypeFacts examine(std::uint64_t type) const {
    constexpr std::uint64_t managed_dict = 1 << 4;
    constexpr std::uint64_t heap_type = 1 << 9;
    auto root = type;
    for (int step = 0; step < 32; ++step) {
      const auto base = read_unowned<std::uint64_t>(root + type_base_at);
      if (base == 0 || read_unowned<std::uint64_t>(base + type_base_at) == 0) break;
      root = base;
    }
    auto text = read_unowned<ShortText>(read_unowned<std::uint64_t>(root + type_name_at));
    text.back() = 0;
    const std::string_view name = text.data();
    if (const auto library = library_of(name); library != TensorLibrary::none) return {Shape::tensor, library};
    if (name == "tuple") return {Shape::tuple};
    if (name == "list") return {Shape::list};
    if (name == "dict") return {Shape::dict};
    if (name == "str") return {Shape::string};
    if (name == "cell") return {Shape::cell};
    const auto flags = read_unowned<std::uint64_t>(type + type_flags_at);
    if ((flags & heap_type) == 0 || name == "type" || name == "module") return {};
    if (layout_.minor_version >= 11 && (flags & managed_dict) != 0) return {Shape::instance, {}, -24};
    const auto offset = read_unowned<std::int32_t>(type + type_dict_offset_at);
    return offset > 0 ? TypeFacts{Shape::instance, {}, offset} : TypeFacts{};
  }

  template <class Visit>
  void for_each_entry(std::uint64_t dict, Visit visit_entry) {
    constexpr std::uint64_t most_entries = 1024;
    constexpr std::uint64_t batch = 32;
    const auto [keys, split_values] = read_unowned<std::array<std::uint64_t, 2>>(dict + 32);
    const auto head = read_unowned<std::array<std::uint64_t, 5>>(keys);
    const bool is_old = layout_.minor_version < 11;
    const auto old_index_bytes = head[1] * (head[1] <= 0xff ? 1 : head[1] <= 0xffff ? 2 : 4);
    const auto entries = is_old ? keys + 40 + old_index_bytes : keys + 32 + (std::uint64_t{1} << (head[1] >> 8 & 31));
    const auto count = std::min(is_old ? head[4] : head[3], most_entries);
    const std::uint64_t words = is_old || (head[1] >> 16 & 0xff) == 0 ? 3 : 2;  // With a hash, or without.
    for (std::uint64_t first = 0; first < count && objects_left_ > 0; first += batch) {
      std::array<std::uint64_t, 3 * batch> fields{};
      std::array<std::uint64_t, batch> values{};
      const auto size = std::min(batch, count - first);
      read_unowned(entries + 8 * words * first, fields.data(), 8 * words * size);
      if (split_values != 0) {
        read_unowned(split_values + (layout_.minor_version >= 13 ? 8 : 0) + 8 * first, values.data(), 8 * size);
      }
      for (std::uint64_t index = 0; index < size; ++index) {
        const auto value = split_values != 0 ? values[index] : fields[words * index + words - 1];
        if (value != 0) visit_entry(fields[words * index + words - 2], value);
      }
    }
  }

  // `format` puts the key after the path so far.
  void visit_as(const char* format, std::uint64_t key, std::uint64_t object, int depth) {
    if (object == 0 || objects_left_ <= 0) return;
    const auto facts = facts_of(object);
    if (facts.shape == Shape::other || facts.shape == Shape::string) return;
    const auto text = is_named_ ? text_of(key) : ShortText{};
    // torch.compile wraps a module in another, which passes its attributes on.
    if (std::string_view(text.data()) == "_orig_mod") return visit(object, facts, depth);
    if (!is_named_ || text[0] != 0) visit_with(format, text.data(), object, facts, depth);
  }

  void visit_with(const char* format, const char* key, std::uint64_t object, TypeFacts facts, int depth) {
    const auto length = path_length_;
    const auto added = std::snprintf(&path_[length], path_.size() - length, format, key);
    if (length + added >= path_.size()) return;
    path_length_ += added;
    visit(object, facts, depth);
    path_length_ = length;
  }

  void visit(std::uint64_t object, TypeFacts facts, int depth) {
    --objects_left_;
    if (facts.shape == Shape::tensor) {
      note_unowned_tensor(facts.library, object, {path_.data(), is_named_ ? path_length_ : 0});
    }
    if (depth == 0 || facts.shape == Shape::tensor || was_visited(object)) return;
    if (facts.shape == Shape::cell) {
      const auto content = read_unowned<std::uint64_t>(object + 16);
      visit(content, facts_of(content), depth - 1);
    }
    if (facts.shape == Shape::tuple || facts.shape == Shape::list) visit_items(object, facts.shape, depth - 1);
    if (facts.shape == Shape::dict) {
      int left = 32;
      for_each_entry(object, [&](auto key, auto value) {
        if (left-- > 0 && facts_of(key).shape == Shape::string) visit_as("['%s']", key, value, depth - 1);
      });
    }
    if (facts.shape == Shape::instance)
      visit_attributes(read_unowned<std::uint64_t>(object + facts.dict_offset), depth - 1);
  }

  void visit_items(std::uint64_t sequence, Shape shape, int depth) {
    const auto [length, list_items] = read_unowned<std::array<std::uint64_t, 2>>(sequence + object_length);
    std::array<std::uint64_t, 32> items{};
    const auto count = std::min<std::uint64_t>(length, items.size());
    read_unowned(shape == Shape::list ? list_items : sequence + layout_.items, items.data(), 8 * count);
    // A list that starts with numbers or strings is taken to hold no tensors.
    for (std::uint64_t index = 0; index < count && objects_left_ > 0; ++index) {
      const auto facts = facts_of(items[index]);
      const bool is_plain = facts.shape == Shape::other || facts.shape == Shape::string;
      if (is_plain && shape == Shape::list && index >= 2) return;
      std::array<char, 24> number{};
      std::snprintf(number.data(), number.size(), "%lu", index);
      if (!is_plain) visit_with("[%s]", number.data(), items[index], facts, depth);
    }
  }

  // Those that the code mentions, and what a torch.nn.Module keeps in its three tables.
  void visit_attributes(std::uint64_t dict, int depth) {
    if (dict == 0 || dict % 8 != 0 || !is_named_ || facts_of(dict).shape != Shape::dict) return;
    for_each_entry(dict, [&](auto key, auto value) {
      if (is_mentioned(key)) {
        visit_as(".%s", key, value, depth);
      } else if (is_module_table(key)) {
        for_each_entry(value, [&](auto name, auto member) { visit_as(".%s", name, member, depth); });
      }
    });
  }

  // The names of attributes are interned, so each address is read once.
  bool is_module_table(std::uint64_t key) const {
    static HashMap<bool, 4096> known;
    if (key == 0) return false;
    if (const auto* const answer = known.find(key)) return *answer;
    const auto text = text_of(key);
    const std::string_view name = text.data();
    return known[key] = name == "_parameters" || name == "_buffers" || name == "_modules";
  }

  bool was_visited(std::uint64_t object) {
    auto& place = visited_[(mix(0, object) >> 32) % visited_.size()];
    return std::exchange(place, object) == object;
  }

  const PythonLayout& layout_;
  std::span<const std::uint64_t> mentioned_;  // The globals and attributes that the frame's code names.
  bool is_named_ = false;
  int objects_left_ = most_objects;
  std::array<char, 160> path_{};
  std::size_t path_length_ = 0;
  std::array<std::uint64_t, 128> visited_{};
};

void search_widely(const PythonStack& stack, std::uint64_t position) {
  static HashMap<std::uint32_t, 16384> visits;
  static std::int64_t saved = most_saved;
  static std::int64_t last_paid;
  const bool is_early = ++visits[position] <= first_visits;
  const auto start = nanoseconds();
  saved = std::min(most_saved, saved + (start - last_paid) / elapsed_per_earned);
  last_paid = start;
  if (saved < (is_early ? 0 : reserve)) return;
  WideSearch search(*python_layout());
  for (auto own = stack.outside_frameworks; own != 0; own &= own - 1) {
    search.search(stack.frames[std::countr_zero(own)], true);
  }
  // A framework's innermost frames hold the call's arguments, which may have no name in the user's code.
  WideSearch unnamed(*python_layout());
  const auto inner =
      std::min<std::size_t>({stack.frames.size(), 3, std::size_t(std::countr_zero(stack.outside_frameworks))});
  for (std::size_t index = 0; index < inner; ++index) unnamed.search(stack.frames[index], false);
  saved -= nanoseconds() - start;
}

}  // namespace

void search_variables(const PythonStack& stack) {
  constexpr int most_frames = 2;
  static thread_local std::uint64_t last_position;
  static thread_local ItemId first_stack_there;
  if (stack.frames.empty()) return;
  const auto& innermost = stack.frames[stack.outside_frameworks == 0 ? 0 : std::countr_zero(stack.outside_frameworks)];
  const auto position = mix(innermost.code, innermost.offset) | 1;
  // One line makes many calls. It has come round again when its first call does.
  if (position == last_position && stack.id != first_stack_there) return;
  last_position = position;
  first_stack_there = stack.id;
  auto own = stack.outside_frameworks;
  for (int count = 0; own != 0 && count < most_frames; ++count, own &= own - 1) {
    search_locals(stack.frames[std::countr_zero(own)]);
  }
  search_widely(stack, position);
}

}  // namespace warpsight::agent
