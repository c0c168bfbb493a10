#include "debugger/nan/judge.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "debugger/nan/store_types.hpp"
#include "debugger/nan/tool/shared_state.hpp"

namespace warpsight::nan {
namespace {

constexpr auto replay_limit = std::chrono::seconds(30);
constexpr auto tile_search_limit = std::chrono::seconds(20);
constexpr std::uint32_t short_types = tool::half_word | tool::bfloat_word;

// Of `types`, those in which the word is a NaN or holds one.
std::uint32_t nan_types(std::uint32_t types, std::uint32_t word) {
  std::uint32_t found = 0;
  for (std::uint32_t type = 1; type <= types; type *= 2) found |= tool::is_nan_as(types & type, word) ? type : 0;
  return found;
}

// The half with a NaN's exponent. Of two short numbers that are both NaNs, it is the first.
std::optional<std::size_t> nan_half_of(std::uint32_t types, std::uint32_t word) {
  if (!tool::is_nan_as(types, word)) return std::nullopt;
  const bool is_wide = tool::is_nan_as(types & ~short_types, word) && word != 0x7fff7fff;
  return !is_wide && tool::is_nan_as(types & short_types, word & 0xffff) ? 0 : 1;
}

// Where the code leaves a choice of types, the bits decide: the GPU's own NaN is another in each.
std::uint32_t size_of_number(std::uint32_t types, std::uint32_t word, std::uint32_t position) {
  const auto possible = nan_types(types, word);
  const bool may_be_double = (possible & tool::double_word) != 0 && position % 2 == 1;
  if (possible == tool::double_word || (may_be_double && (word & 0x7fffffff) == 0x7ff80000)) return 8;
  return (possible & tool::float_word) != 0 && nan_half_of(types, word) == 1 ? 4 : 2;
}

bool has_bulk_store(const sass::Function& function) {
  return std::ranges::any_of(function.instructions, [](const sass::Instruction& it) {
    using enum sass::Kind;
    return it.is(tensor_store, tensor_reduce) ||
           (it.is(bulk_copy, bulk_reduce) && !it.modifiers.empty() && it.modifiers[0] == "G");
  });
}

// Whether the number's top word is that of a NaN as the GPU writes it, or as the host's libraries do.
bool is_usual_nan(std::uint32_t top_word, std::uint32_t bytes) {
  if (bytes == 2) return tool::is_usual_short_nan(top_word);
  const auto magnitude = top_word & 0x7fffffff;
  return magnitude == 0x7fffffff || magnitude == (bytes == 8 ? 0x7ff80000 : 0x7fc00000) || magnitude == 0x7fff0000;
}

// Whether what the replay stores is a floating-point number, and no integer with the same bits.
bool is_a_float(const Event& event, const StoredType& type, std::uint32_t top_word, std::uint32_t bytes) {
  // A sort key that is made from an infinity has its tag, and may have any NaN's bits.
  if (type.is_certain() || !is_usual_nan(top_word, bytes))
    return type.is_certain() || (event.format && !type.is_altered);
  // The math library scales a double's exponent with integer instructions, and writes its NaNs as constants.
  const bool was_chosen = event.kind == Event::Kind::constant && !event.operands.empty();
  return event.format || (was_chosen && bytes == 8 && !type.is_mixed);
}

// Whether the origin is the same when nothing is assumed of the memory that the block overwrites.
bool holds_without_overwritten(LaunchedKernel& kernel, ReplayRequest request, const Replayed& first, std::size_t half) {
  if (first.overwritten.empty()) return true;
  request.unreadable = first.overwritten;
  try {
    const auto second = replay(kernel.code, request);
    return second.events[second.stored.tags[half]].place == first.events[first.stored.tags[half]].place;
  } catch (const Error&) {
    return false;
  }
}

// A persistent kernel draws the number of each tile from a counter, and which ones this block drew isn't recorded. So
// if the replay needs one, each is tried, as long as time allows. `request` is left with the one that gives the NaN.
Replayed replay_some_tile(LaunchedKernel& kernel, ReplayRequest& request, bool& has_guessed) {
  const auto drawn = std::make_shared<std::uint32_t>(0);
  request.first_ticket = [drawn](std::uint32_t counter) {
    *drawn = counter;
    return std::nullopt;
  };
  std::string failure;
  const auto deadline = Clock::now() + tile_search_limit;
  for (std::uint32_t attempt = 0; attempt == 0 || (attempt <= *drawn && Clock::now() < deadline); ++attempt) {
    if (attempt > 0) request.first_ticket = [ticket = attempt - 1](std::uint32_t) { return ticket; };
    try {
      auto replayed = replay(kernel.code, request);
      has_guessed = attempt > 0 && request.nan_half(replayed.stored.bits);
      if (attempt == 0 || has_guessed) return replayed;
    } catch (const Error& error) {
      // The failure with no ticket only says that one was needed.
      if (attempt <= 1) failure = error.what();
    }
  }
  throw Error(failure);
}

// Empty if the word is no NaN that leaves the kernel. `doubt` is then set unless that is certain.
std::optional<StoredNan> examine_word(LaunchedKernel& kernel, CodePlace place, std::uint32_t position,
                                      const StoredType& type, std::string& doubt) {
  const auto& store = kernel.held.store();
  const auto word = store.words.at(position);
  const auto half = nan_half_of(type.types, word).value_or(0);
  const auto bytes = size_of_number(type.types, word, position);
  const auto top_word = bytes == 2 ? word >> (16 * half) & 0xffff : word;
  StoredNan found{place, static_cast<std::uint32_t>(4 * position + 2 * half) / bytes * bytes, bytes};
  const auto same_nan = [&](std::uint32_t bits) {
    return tool::is_nan_as(nan_types(type.types, word), bytes == 2 ? bits >> (16 * half) & 0xffff : bits)
               ? std::optional(half)
               : std::nullopt;
  };
  ReplayRequest request{&kernel.symbol,
                        kernel.launch.threads,
                        kernel.launch.cluster,
                        store.block,
                        store.thread,
                        place,
                        store.location,
                        position,
                        same_nan,
                        [&](MemoryLocation location, std::uint32_t size) { return kernel.read(location, size); },
                        {},
                        replay_limit};
  try {
    auto replayed = replay_some_tile(kernel, request, found.has_guessed_tile);
    if (same_nan(replayed.stored.bits)) {
      found.tag = replayed.stored.tags[half];
      const bool leaves = store.location.space == MemorySpace::global || replayed.copied_to;
      if (!leaves || !is_a_float(replayed.events[found.tag], type, top_word, bytes)) return std::nullopt;
      found.has_stale_inputs = !holds_without_overwritten(kernel, request, replayed, half);
      found.replayed = std::move(replayed);
      return found;
    }
    // The last bits of a float may differ from the GPU's, and those were all that looked like a NaN.
    if (half == 0 && (type.types & ~short_types) != 0 && replayed.stored.half(1) == word >> 16) return std::nullopt;
    found.why_no_replay =
        "a replay of the block gives a number there. The kernel may have overwritten its input, or read shared memory "
        "that nothing had set";
  } catch (const Error& error) {
    found.why_no_replay = error.what();
  }
  const bool is_the_gpus_own = top_word == (bytes == 2 ? 0x7fff : bytes == 4 ? 0x7fffffff : 0xfff80000);
  found.is_certain = type.is_certain() && store.location.space == MemorySpace::global;
  if (type.is_certain() || (std::has_single_bit(type.types) && is_the_gpus_own)) return found;
  doubt = found.why_no_replay;
  return std::nullopt;
}

}  // namespace

Judgement judge(LaunchedKernel& kernel) {
  const auto& store = kernel.held.store();
  const auto place = kernel.place_at(store.pc);
  Judgement judgement;
  if (store.location.space == MemorySpace::shared && !has_bulk_store(*place.function)) return judgement;
  for (std::uint32_t position = 0; position < (store.bytes + 3) / 4 && position < store.words.size(); ++position) {
    const auto type = stored_type(kernel.code, place, position);
    const auto suspected = nan_types(type.types, store.words[position]);
    if (suspected != 0 && tool::may_be_nan(store.words[position])) {
      judgement.nan = examine_word(kernel, place, position, type, judgement.doubt);
      if (judgement.nan) break;
    }
    judgement.types[position] = tool::may_be_nan(store.words[position]) ? type.types & ~suspected : type.types;
  }
  return judgement;
}

}  // namespace warpsight::nan
