#include "debugger/arrays/array.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::arrays {
namespace {

constexpr std::uint64_t most_gathered_bytes = std::uint64_t{4} << 30;
// A read costs a round trip, which is worth about this many bytes.
constexpr std::uint64_t bytes_per_round_trip = 16 << 10;

Address address_of(const ArrayView& view, std::int64_t offset) {
  const auto& swizzle = view.layout.swizzle;
  auto element = static_cast<std::uint64_t>(view.layout.offset + offset);
  if (swizzle && !swizzle->of_address) element = swizzle->apply(element);
  const Address address = view.start.address + element * view.format.size;
  return swizzle && swizzle->of_address ? swizzle->apply(address) : address;
}

class Gatherer {
 public:
  Gatherer(const ArrayView& view, const MemoryReader& read) : view_(view), axes_(view.layout.axes), read_(read) {
    inner_.resize(axes_.size() + 1);
    for (auto at = axes_.size(); at-- > 0;) {
      const auto& axis = axes_[at];
      std::int64_t least = axis.offset(0);
      std::int64_t most = least;
      // One mode is linear, so its extremes are at its ends.
      for (auto position = axis.modes.size() == 1 ? axis.count - 1 : 0; position < axis.count; ++position) {
        least = std::min(least, axis.offset(position));
        most = std::max(most, axis.offset(position));
      }
      const auto& below = inner_[at + 1];
      const bool adjacent =
          axis.count == 1 || (axis.modes.size() == 1 && std::cmp_equal(axis.modes[0].stride * axis.step, below.count));
      inner_[at] = {below.least + least, below.most + most, below.count * axis.count,
                    below.packed && adjacent && !view.layout.swizzle};
    }
  }

  bool is_packed() const { return inner_[0].packed; }

  std::string run() && {
    read_part(0, 0);
    return std::move(bytes_);
  }

 private:
  // The elements under one index of the axes before some axis.
  struct Part {
    std::int64_t least = 0;
    std::int64_t most = 0;
    std::uint64_t count = 1;
    bool packed = true;
  };

  void read_part(std::size_t axis, std::int64_t offset) {
    const auto& part = inner_[axis];
    const std::uint64_t size = view_.format.size;
    if (part.packed) {
      auto bytes = read_(address_of(view_, offset + part.least), part.count * size);
      if (bytes_.empty()) bytes_.swap(bytes);
      bytes_ += bytes;
      return;
    }
    const auto span = static_cast<std::uint64_t>(part.most - part.least + 1) * size;
    if (axis < axes_.size() && span > 4 * part.count * size + axes_[axis].count * bytes_per_round_trip) {
      for (std::uint64_t at = 0; at < axes_[axis].count; ++at) read_part(axis + 1, offset + axes_[axis].offset(at));
      return;
    }
    Address first = address_of(view_, offset + part.least);
    Address last = address_of(view_, offset + part.most);
    if (view_.layout.swizzle) {
      visit(axis, offset, [&](Address address) {
        first = std::min(first, address);
        last = std::max(last, address);
      });
    }
    if (last - first > most_gathered_bytes)
      fail("The elements are spread over {}. Take a slice.", byte_size(last - first));
    const auto block = read_(first, last - first + size);
    visit(axis, offset, [&](Address address) { bytes_.append(block, address - first, size); });
  }

  template <class Visitor>
  void visit(std::size_t axis, std::int64_t offset, const Visitor& visitor) const {
    if (axis == axes_.size()) return visitor(address_of(view_, offset));
    for (std::uint64_t at = 0; at < axes_[axis].count; ++at) visit(axis + 1, offset + axes_[axis].offset(at), visitor);
  }

  const ArrayView& view_;
  const std::vector<Axis>& axes_;
  const MemoryReader& read_;
  std::vector<Part> inner_;
  std::string bytes_;
};

}  // namespace

Address ArrayView::address_at(std::uint64_t position) const {
  std::int64_t offset = 0;
  for (auto at = layout.axes.size(); at-- > 0; position /= layout.axes[at].count)
    offset += layout.axes[at].offset(position % layout.axes[at].count);
  return address_of(*this, offset);
}

bool ArrayView::is_packed() const { return Gatherer(*this, {}).is_packed(); }

std::string ArrayView::type() const { return name_of(format) + bracketed(layout.shape()); }

std::uint64_t Array::bits_at(std::uint64_t position) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[position * format.size], format.size);
  return bits;
}

Array gather(const ArrayView& view, const MemoryReader& read) {
  auto shape = view.layout.shape();
  if (const auto bytes = element_count(shape) * view.format.size; bytes > most_gathered_bytes)
    fail("{} is {}, and the limit is {}. Take a slice.", view.type(), byte_size(bytes), byte_size(most_gathered_bytes));
  return {view.format, std::move(shape), Gatherer(view, read).run()};
}

std::string gather_range(const ArrayView& view, std::uint64_t first, std::uint64_t count, const MemoryReader& read) {
  const auto size = view.format.size;
  std::vector<Address> addresses;
  addresses.reserve(count);
  for (auto at = first; at < first + count; ++at) addresses.push_back(view.address_at(at));
  std::string bytes;
  // Each read takes in as many of the next elements as lie close together.
  for (auto start = addresses.begin(); start != addresses.end();) {
    auto least = *start;
    auto most = *start;
    auto end = start + 1;
    for (; end != addresses.end() && *end + bytes_per_round_trip >= least && *end <= most + bytes_per_round_trip / 16;
         ++end) {
      least = std::min(least, *end);
      most = std::max(most, *end);
    }
    const auto block = read(least, most - least + size);
    for (; start != end; ++start) bytes.append(block, *start - least, size);
  }
  return bytes;
}

Array rearranged(const Array& array, const Layout& layout) {
  return gather({{}, array.format, layout},
                [&](Address address, std::uint64_t size) { return array.bytes.substr(address, size); });
}

}  // namespace warpsight::arrays
