// The memory of a replay, and the instructions that load and store.

#include <algorithm>
#include <cstring>
#include <utility>

#include "debugger/nan/replay/step.hpp"

namespace warpsight::nan {
namespace {

constexpr std::uint32_t most_shared_bytes = 256 << 10;

bool is_on_device(MemorySpace space) { return space == MemorySpace::global || space == MemorySpace::constant; }

Page& page_at(Cluster& cluster, MemoryLocation location) {
  auto& page = cluster.pages[location.space == MemorySpace::global ? 0 : 1]
                            [(Address{location.bank} << 32 | location.address) / Page::bytes];
  // An allocation can begin in the middle of a page, so a page is filled from the first word that is wanted.
  const auto first = location.address % Page::bytes / 4;
  if (page.is_filled[first]) return page;
  location.address -= location.address % 4;
  auto bytes = cluster.request.read(location, Page::bytes - first * 4);
  bytes.resize((bytes.size() + 3) / 4 * 4);
  page.cells[first] = unknown_cell;
  for (auto at = first; at < first + bytes.size() / 4 && !page.is_filled[at]; ++at) {
    page.cells[at] = {};
    std::memcpy(&page.cells[at].bits, &bytes[(at - first) * 4], 4);
    page.is_filled[at] = true;
  }
  page.is_filled[first] = true;
  return page;
}

Cell& cell_on_chip(Step& step, MemoryLocation location) {
  const auto offset = location.address & shared_offset_mask;
  if (location.space == MemorySpace::local) return step.lane().local[offset / 4];
  const auto rank = location.address >> 24;
  if (rank >= step.cluster.blocks.size() || offset >= most_shared_bytes)
    step.give_up("a shared address is out of range");
  auto& shared = step.cluster.blocks[rank].shared;
  shared.resize(most_shared_bytes / 4);
  return shared[offset / 4];
}

// Tags the infinities and NaNs that were there before the launch.
Cell load_from_device(Step& step, MemoryLocation location, std::uint32_t size) {
  auto& page = page_at(step.cluster, location);
  auto& cell = page.cells[location.address % Page::bytes / 4];
  for (auto at = location.address / 2 * 2; at < location.address + size; at += 2) {
    if (page.was_stored[at % Page::bytes / 2]) continue;
    if (location.space == MemorySpace::global && step.cluster.request.unreadable.contains(at)) return unknown_cell;
    page.was_loaded[at % Page::bytes / 2] = true;
    const auto half = at / 2 % 2;
    // Three floats in a hundred have a low half that looks special, but few of those look like a usual one.
    const auto magnitude = cell.half(half) & 0x7fff;
    const bool is_usual = magnitude == 0x7c00 || magnitude == 0x7e00 || magnitude == 0x7f80 || magnitude >= 0x7fc0;
    if (cell.known && cell.tags[half] == 0 && (half == 1 ? looks_special(magnitude) : is_usual))
      cell.tags[half] = step.record({.kind = Event::Kind::loaded,
                                     .location = {location.space, at, location.bank},
                                     .is_short = size == 2 || half == 0});
  }
  return cell;
}

Cell& cell_to_store_in(Step& step, MemoryLocation location, std::uint32_t size) {
  auto& cluster = step.cluster;
  if (location.space == MemorySpace::shared && cluster.staged_at && *cluster.staged_at - location.address < size)
    cluster.staged_at.reset();
  if (!is_on_device(location.space)) return cell_on_chip(step, location);
  auto& page = page_at(cluster, location);
  for (auto at = location.address / 2 * 2; at < location.address + size; at += 2) {
    if (page.was_loaded[at % Page::bytes / 2]) cluster.outcome.overwritten.insert(at);
    page.was_stored[at % Page::bytes / 2] = true;
  }
  return page.cells[location.address % Page::bytes / 4];
}

bool is_held_store(const Step& step) {
  const auto& request = step.cluster.request;
  return !step.cluster.has_stored_nan && step.place == request.store && step.block.index == request.block &&
         step.lane().thread == request.thread;
}

// Notes what the held thread stores, and gives the half that is a NaN's.
std::optional<std::size_t> note_held_store(Step& step, std::uint32_t size) {
  auto& cluster = step.cluster;
  auto cell = step.read(step.instruction.operands.back(), static_cast<int>(cluster.request.word));
  if (!cell.known) step.give_up("the stored value is unknown");
  if (size == 2) cell.bits &= 0xffff;
  cluster.outcome.stored = cell;
  cluster.outcome.callers.assign(step.lane().calls.rbegin(), step.lane().calls.rend());
  const auto half = cluster.request.nan_half(cell.bits);
  cluster.has_stored = true;
  cluster.has_stored_nan = half.has_value();
  return half;
}

void load_in_lane(Step& step) {
  const auto& access = step.decoded.accesses[0];
  const auto size = access.bytes.value_or(4);
  const bool is_enabled = step.holds(access.enable) != false;
  auto location = is_enabled ? step.location_of(access) : MemoryLocation{};
  const int sign_shift = size < 4 && (step.has("S8") || step.has("S16")) ? static_cast<int>(32 - 8 * size) : 0;
  for (std::uint32_t done = 0; access.result && done < size; done += 4, location.address += 4) {
    auto cell = is_enabled ? step.load(location, std::min(size, 4U)) : Cell{};
    cell.bits = static_cast<std::uint32_t>(static_cast<std::int32_t>(cell.bits << sign_shift) >> sign_shift);
    step.write(access.result->plus(static_cast<int>(done / 4)), cell);
  }
}

// What an atomic leaves in memory, and what it returns, depends on other blocks.
void store_in_lane(Step& step) {
  const auto& access = step.decoded.accesses[0];
  const auto& request = step.cluster.request;
  const auto size = access.bytes.value_or(4);
  const auto start = step.location_of(access);
  const auto compared = start.space == MemorySpace::shared ? shared_offset_mask : ~Address{0};
  const bool is_held = is_held_store(step) && ((start.address ^ request.location.address) & compared) == 0;
  const auto half = is_held ? note_held_store(step, size) : std::nullopt;
  if (half && start.space != MemorySpace::shared) {
    step.lane().wait = Lane::Wait::held;
    return;
  }
  const bool is_atomic = access.direction == sass::Direction::atomic;
  if (is_atomic) step.write_unknown_results();
  if (is_atomic && access.result && start.space == MemorySpace::global && size == 4 && step.has("ADD") &&
      !step.has("F32") && request.first_ticket && !std::exchange(step.cluster.has_drawn_ticket, true)) {
    if (const auto ticket = request.first_ticket(step.load(start).bits)) step.write(*access.result, {*ticket});
  }
  for (std::uint32_t done = 0; done < size; done += 4) {
    const auto value =
        is_atomic ? unknown_cell : step.read(step.instruction.operands.back(), static_cast<int>(done / 4));
    step.store({start.space, start.address + done}, std::min(size, 4U), value);
  }
  if (half) step.cluster.staged_at = start.address + 4UL * request.word + 2 * *half;
}

// LDSM and STSM move 8 by 8 matrices of 16-bit numbers. Eight lanes give the addresses of each one's rows.
void move_matrices(Step& step) {
  const auto& access = step.decoded.accesses[0];
  const auto count = static_cast<std::uint32_t>(access.lanes.count()) / 8;
  const bool transposed = step.has("MT88");
  if (!transposed && !step.has("M88")) step.give_up("a matrix's layout is unknown");
  PerLane<Address> rows{};
  step.for_each_lane(
      [&] { rows[step.lane_number] = step.lane_number < 8 * count ? step.location_of(access).address : 0; });
  const auto element = [&](std::uint32_t matrix, std::size_t half) {
    const std::size_t row = step.lane_number / 4;
    const std::size_t column = step.lane_number % 4 * 2UL + half;
    return MemoryLocation{MemorySpace::shared,
                          rows[8UL * (matrix % 4) + (transposed ? column : row)] + 2 * (transposed ? row : column)};
  };
  step.for_each_lane([&] {
    const auto held_half = is_held_store(step) ? note_held_store(step, 4) : std::nullopt;
    for (std::uint32_t matrix = 0; matrix < count; ++matrix) {
      if (access.direction == sass::Direction::read) {
        const auto low = step.load(element(matrix, 0), 2);
        const auto high = step.load(element(matrix, 1), 2);
        step.write(step.operand(0).reg.plus(static_cast<int>(matrix)),
                   {low.bits | high.bits << 16, {low.tags[0], high.tags[0]}, low.known && high.known});
        continue;
      }
      const auto cell = step.read(step.instruction.operands.back(), static_cast<int>(matrix));
      for (std::size_t half = 0; half < 2; ++half)
        step.store(element(matrix, half), 2, {cell.half(half), {cell.tags[half], 0}, cell.known});
    }
    if (held_half) step.cluster.staged_at = element(step.cluster.request.word, *held_half).address;
  });
}

}  // namespace

Cell Step::load(MemoryLocation location, std::uint32_t size) {
  const auto cell =
      is_on_device(location.space) ? load_from_device(*this, location, size) : cell_on_chip(*this, location);
  if (!cell.known) note_unknown();
  if (size == 4) return cell;
  const auto within = location.address % 4;
  return {cell.bits >> (8 * within) & ((1U << (8 * size)) - 1), {size == 2 ? cell.tags[within / 2] : 0, 0}, cell.known};
}

void Step::store(MemoryLocation location, std::uint32_t size, Cell value) {
  auto& cell = cell_to_store_in(*this, location, size);
  if (size < 4) {
    const auto within = location.address % 4;
    const std::uint32_t mask = ((1U << (8 * size)) - 1) << (8 * within);
    auto tags = cell.tags;
    tags[within / 2] = size == 2 ? value.tags[0] : 0;
    value = {(cell.bits & ~mask) | (value.bits << (8 * within) & mask), tags, cell.known && value.known};
  }
  cell = value;
}

MemoryLocation Step::in_shared(Address address) const {
  return {MemorySpace::shared, Address{block.rank} << 24 | (address & shared_offset_mask)};
}

// The driver keeps the starts of the shared and the local window in constant bank 0.
MemoryLocation Step::resolve_generic(Address address) {
  const auto offset_in = [&](Address field) {
    return address -
           (Address{load({MemorySpace::constant, field + 4}).bits} << 32 | load({MemorySpace::constant, field}).bits);
  };
  if (offset_in(0x20) <= shared_offset_mask) return {MemorySpace::local, offset_in(0x20)};
  if (offset_in(0x18) >> 24 < cluster.blocks.size()) return {MemorySpace::shared, offset_in(0x18)};
  // A tensor map among the parameters is named by its address in the bank, which sm_90 keeps here.
  if (constexpr Address bank_size = 1 << 16;
      cluster.request.store.function->architecture == 90 && offset_in(0xc0) < bank_size)
    return {MemorySpace::constant, offset_in(0xc0)};
  return {MemorySpace::global, address};
}

MemoryLocation Step::location_of(const sass::Access& access) {
  auto address = known_address(access.base, access.base_is_pair) * access.scale +
                 known_address(access.uniform, access.wide) + access.offset;
  if (!access.wide) address &= dataflow::word_bits;
  if (access.space == MemorySpace::generic) return resolve_generic(address);
  return access.space == MemorySpace::shared ? in_shared(address)
                                             : MemoryLocation{access.space, address, access.bank.value_or(0)};
}

Execute memory_executor(const sass::Instruction& instruction) {
  using enum sass::Kind;
  if (accesses_of(instruction).empty()) return nullptr;
  if (instruction.is(matrix_load, matrix_store)) return move_matrices;
  if (instruction.is(load)) return [](Step& step) { step.for_each_lane([&] { load_in_lane(step); }); };
  if (instruction.is(store, atomic, reduction))
    return [](Step& step) { step.for_each_lane([&] { store_in_lane(step); }); };
  return nullptr;
}

}  // namespace warpsight::nan
