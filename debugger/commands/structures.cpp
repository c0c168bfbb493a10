#include "debugger/commands/structures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/arrays/syntax.hpp"
#include "debugger/model/tensor_map.hpp"
#include "debugger/session/machine_state.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

enum class Structure { tensor_map, mbarrier };
using Fields = std::vector<std::pair<std::string, Datum>>;

constexpr std::uint64_t most_mbarriers = 256;

// By the last name in the type, so that a structure which only holds one is left alone.
std::optional<Structure> structure_in(std::string_view type) {
  const auto name = type.substr(0, type.find('<'));
  const auto is_named = [&](std::string_view wanted) {
    return std::ranges::any_of(split(name, ' '),
                               [&](std::string_view word) { return word.substr(word.rfind(':') + 1) == wanted; });
  };
  if (contains(type, ">::") || contains(type, "(")) return std::nullopt;
  if (is_named("CUtensorMap") || is_named("CUtensorMap_st") || is_named("TmaDescriptor")) return Structure::tensor_map;
  const bool is_block_barrier =
      is_named("barrier") && (contains(type, "thread_scope_block") || contains(type, "thread_scope)2"));
  if (is_block_barrier || is_named("__mbarrier_t") || is_named("ClusterBarrier") ||
      is_named("ClusterTransactionBarrier"))
    return Structure::mbarrier;
  return std::nullopt;
}

template <class T>
std::vector<std::int64_t> numbers(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}

Fields fields_of(const TensorMap& map) {
  return {{"base", fmt::format("{:#x}", map.base)},
          {"type", std::string(map.element_type)},
          {"sizes", numbers(map.sizes)},
          {"strides", numbers(map.strides)},
          {"box", numbers(map.box)},
          {"element_strides", numbers(map.element_strides)},
          {"im2col", map.is_im2col},
          {"interleave", std::int64_t{map.interleave_bytes}},
          {"swizzle", std::int64_t{map.swizzle_bytes}},
          {"l2_promotion", std::int64_t{map.l2_promotion_bytes}},
          {"fill", std::string(map.fills_with_nan ? "nan" : "zero")}};
}

Fields fields_of(const MbarrierState& state) {
  return {{"phase", std::int64_t{state.phase}},
          {"expected", std::int64_t{state.expected}},
          {"pending", std::int64_t{state.pending}},
          {"pending_bytes", std::int64_t{state.pending_bytes}}};
}

std::string field_text(const Datum& datum) {
  if (const auto* const list = std::get_if<std::vector<std::int64_t>>(&datum))
    return fmt::format("{{{}}}", fmt::join(*list, ", "));
  if (const auto* const number = std::get_if<std::int64_t>(&datum)) return std::to_string(*number);
  if (const auto* const flag = std::get_if<bool>(&datum)) return *flag ? "true" : "false";
  return std::get<std::string>(datum);
}

std::string as_a_value(const Fields& fields) {
  std::vector<std::string> parts;
  for (const auto& [name, datum] : fields) parts.push_back(name + " = " + field_text(datum));
  return "{" + join(parts, ", ") + "}";
}

std::optional<MbarrierState> mbarrier_at(Session& session, MemoryLocation location) {
  std::uint64_t word = 0;
  std::memcpy(&word, read_bytes(session, session.focus(), location, sizeof word).data(), sizeof word);
  return decode_mbarrier(word);
}

// Word by word, since a parameter need have no address.
std::vector<std::uint8_t> words_of_map(Session& session, const std::string& object) {
  std::vector<std::uint8_t> bytes(tensor_map_bytes / 2);
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    const auto word =
        parse_unsigned(evaluate(session, session.context(), fmt::format("({}).opaque[{}]", object, at / 8), 'x'));
    if (!word) return {};
    std::memcpy(&bytes[at], &*word, 8);
  }
  return bytes;
}

// cuda-gdb looks for a __grid_constant__ parameter in global memory, which a light dump lacks. A snapshot knows that
// the address is among the parameters.
std::optional<TensorMap> tensor_map_named(Session& session, const std::string& object) {
  try {
    return decode_tensor_map(words_of_map(session, object));
  } catch (const Error&) {
    const auto* const thread = std::get_if<GpuFocus>(&session.focus());
    if (thread == nullptr) throw;
    const auto snapshot = session.snapshot();
    const auto* const warp = snapshot->warp_at(thread->slot);
    // cuda-gdb marks such an address in its top byte.
    const auto address = locate(session, session.context(), "&(" + object + ")").address << 8 >> 8;
    const auto read = warp != nullptr
                          ? snapshot->read(*warp, thread->lane, {MemorySpace::global, address}, tensor_map_bytes)
                          : MemoryRead();
    const auto* const bytes = std::get_if<std::vector<std::uint8_t>>(&read);
    if (bytes == nullptr) throw;
    return decode_tensor_map(*bytes);
  }
}

Outputs show_tensor_map(const std::optional<TensorMap>& map) {
  if (!map)
    fail(
        "These bytes are no tensor map: the driver could not have encoded them. 'memory x64[16]' shows them as they "
        "are.");
  Summary summary{
      "tensor_map",
      fmt::format("A tensor map of {}. Lists run innermost first, and strides are in bytes.\n", describe_shape(*map)),
      fields_of(*map)};
  for (const auto& [name, datum] : summary.fields)
    summary.text += fmt::format("  {:<16} {}\n", name, field_text(datum));
  return {summary};
}

Outputs show_mbarriers(Session& session, MemoryLocation location, std::uint64_t count) {
  Table table{"mbarriers", {"address", "phase", "expected", "pending", "pending_bytes"}};
  bool has_one = false;
  for (; table.rows.size() < count; location.address += 8) {
    auto& row = table.rows.emplace_back(std::vector<Datum>{fmt::format("{:#x}", location.address)});
    if (const auto state = mbarrier_at(session, location)) {
      for (auto& field : fields_of(*state)) row.push_back(std::move(field.second));
      has_one = true;
    }
    row.resize(table.columns.size());
  }
  if (!has_one)
    fail("There is no mbarrier there: it was never initialised, or has been overwritten. 'memory x64' shows the bits.");
  return {table};
}

// 4 for "mbarrier[4]" and for "ClusterBarrier [4]".
std::uint64_t count_in(std::string_view type) {
  const auto open = type.rfind('[');
  if (open == std::string_view::npos) return 1;
  const auto count = parse_unsigned(type.substr(open + 1, type.find(']', open) - open - 1));
  if (!count || *count == 0 || *count > most_mbarriers)
    fail("'{}' is not a count of 1 to {} mbarriers.", type, most_mbarriers);
  return *count;
}

}  // namespace

std::optional<std::string> decode_value(Session& session, const std::string& expression, std::string_view type) {
  const auto structure = structure_in(type);
  if (!structure || type.find_first_of("*[") != std::string_view::npos || expression.empty() ||
      has_side_effects(expression))
    return std::nullopt;
  try {
    if (structure == Structure::tensor_map) {
      const auto map = tensor_map_named(session, expression);
      return map ? std::optional(as_a_value(fields_of(*map))) : std::nullopt;
    }
    const auto state = mbarrier_at(session, locate(session, session.context(), "&(" + expression + ")"));
    return state ? std::optional(as_a_value(fields_of(*state))) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // gdb's own text is still right.
  }
}

std::optional<Outputs> decode_memory(Session& session, std::string_view arguments) {
  auto rest = arguments;
  auto word = take_word(rest);
  const auto space = arrays::parse_memory_space(word);
  if (space) word = take_word(rest);
  const bool is_mbarrier = word == "mbarrier" || word.starts_with("mbarrier[");
  if ((is_mbarrier || word == "tensormap" || word == "CUtensorMap") && (!rest.empty() || space)) {
    const auto location = locate(session, session.context(), rest.empty() ? "0" : std::string(rest), space);
    if (is_mbarrier) return show_mbarriers(session, location, count_in(word));
    return show_tensor_map(decode_tensor_map(read_memory(session, session.focus(), location, tensor_map_bytes)));
  }

  const std::string expression(arguments);
  if (space || expression.empty() || contains(expression, " ") || has_side_effects(expression)) return std::nullopt;
  const auto type = type_of(session, session.context(), expression);
  const auto structure = structure_in(type);
  if (!structure || std::ranges::count(type, '*') + std::ranges::count(type, '[') > 1) return std::nullopt;
  const bool is_object = type.find_first_of("*[") == std::string::npos;
  if (structure == Structure::tensor_map)
    return show_tensor_map(tensor_map_named(session, is_object ? expression : "*(" + expression + ")"));
  return show_mbarriers(session, locate(session, session.context(), is_object ? "&(" + expression + ")" : expression),
                        count_in(type));
}

}  // namespace warpsight
