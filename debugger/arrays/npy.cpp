#include "debugger/arrays/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::arrays {
namespace {

using Kind = NumberFormat::Kind;

constexpr std::string_view npy_magic = "\x93NUMPY";

// What follows "'key':" in the header, which is a Python dictionary.
std::string_view header_entry(std::string_view header, std::string_view key) {
  const auto at = std::min(header.find(fmt::format("'{}'", key)), header.find(fmt::format("\"{}\"", key)));
  const auto colon = header.find(':', at);
  if (colon == std::string_view::npos) fail("its header has no '{}'", key);
  return trim(header.substr(colon + 1));
}

Shape header_shape(std::string_view header) {
  const auto text = header_entry(header, "shape");
  const auto close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) fail("its header has no shape");
  Shape shape;
  for (const auto part : split(text.substr(1, close - 1), ',')) {
    if (trim(part).empty()) continue;
    const auto size = parse_unsigned(trim(part));
    if (!size || shape.size() == 64) fail("its shape, {}, is malformed", printable(text.substr(0, close + 1)));
    shape.push_back(*size);
  }
  return shape;
}

// "<f4"
NumberFormat format_described_as(std::string_view type, std::optional<NumberFormat> opaque) {
  const auto size = type.size() == 3 ? parse_unsigned(type.substr(2)).value_or(0) : 0;
  const char letter = std::has_single_bit(size) ? type[1] : '?';
  const auto sized = [&](Kind kind) { return NumberFormat{kind, static_cast<std::uint32_t>(size)}; };
  if (letter == 'f') return sized(size == 1 ? Kind::e5m2 : Kind::floating);  // ml_dtypes names e5m2 "f1".
  if (letter == 'i') return sized(Kind::signed_integer);
  if (letter == 'u' || letter == 'b') return sized(Kind::unsigned_integer);
  if (letter == 'V' && opaque && opaque->size == size) return *opaque;
  fail("its type, '{}', is neither a float nor an integer. Convert it with astype() before saving it", printable(type));
}

}  // namespace

Array in_numpy_format(Array array) {
  if (!array.format.is_real() || array.format.kind == Kind::floating) return array;
  Array wide{{Kind::floating, sizeof(float)}, array.shape, std::string(array.size() * sizeof(float), 0)};
  for (std::uint64_t at = 0, count = array.size(); at < count; ++at) {
    const auto value = static_cast<float>(array[at]);
    std::memcpy(&wide.bytes[at * sizeof value], &value, sizeof value);
  }
  return wide;
}

std::string npy_header(const Array& array) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t prefix_size = 10;
  const char letter = array.format.is_real() ? 'f' : array.format.kind == Kind::signed_integer ? 'i' : 'u';
  auto text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                          array.format.size == 1 ? '|' : '<', letter, array.format.size, fmt::join(array.shape, ", "),
                          array.shape.size() == 1 ? "," : "");
  text.append(alignment - 1 - (prefix_size + text.size()) % alignment, ' ').push_back('\n');
  return std::string(npy_magic) +
         std::string{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)} + text;
}

Array parse_npy(std::string_view file, std::optional<NumberFormat> opaque) {
  if (file.starts_with("PK"))
    fail("it is an archive, as numpy.savez and torch.save write. Save the one array with numpy.save");
  if (!file.starts_with(npy_magic) || file.size() < 12) fail("it is not a .npy file. Write one with numpy.save");
  const int version = static_cast<unsigned char>(file[6]);
  if (version < 1 || version > 3) fail("it is in version {} of the .npy format, and only 1 to 3 are known", version);
  std::uint32_t header_size = 0;
  const std::size_t size_bytes = version == 1 ? 2 : 4;
  std::memcpy(&header_size, &file[8], size_bytes);
  file.remove_prefix(8 + size_bytes);
  if (header_size > file.size()) fail("it is cut short in its header");
  const auto header = file.substr(0, header_size);
  file.remove_prefix(header_size);

  const auto quoted = header_entry(header, "descr");
  if (!quoted.starts_with('\'') && !quoted.starts_with('"')) fail("its elements are records. Save one field of them");
  const auto type = quoted.substr(1, quoted.find(quoted[0], 1) - 1);
  Array array{format_described_as(type, opaque), header_shape(header), {}};
  const std::size_t size = array.format.size;
  const auto bytes = element_count(array.shape) * size;
  if (bytes == 0) fail("it has no elements");
  if (file.size() < bytes)
    fail("it is cut short: its shape needs {} bytes, and it has {}", with_commas(bytes), with_commas(file.size()));
  array.bytes = file.substr(0, bytes);
  for (std::size_t at = 0; type[0] == '>' && at < bytes; at += size)
    std::ranges::reverse(std::span(array.bytes).subspan(at, size));
  if (!header_entry(header, "fortran_order").starts_with("True")) return array;
  auto layout = Layout::row_major({array.shape.rbegin(), array.shape.rend()});
  std::ranges::reverse(layout.axes);
  return rearranged(array, layout);
}

}  // namespace warpsight::arrays
