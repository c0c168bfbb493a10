// Asynchronous copies, and the barriers that count their bytes. A copy is done as soon as it is asked for.

#include <algorithm>
#include <cstring>

#include "debugger/model/tensor_map.hpp"
#include "debugger/nan/replay/step.hpp"

namespace warpsight::nan {
namespace {

void copy_bytes(Step& step, MemoryLocation to, MemoryLocation from, std::uint32_t size) {
  const std::uint32_t part = size % 4 == 0 ? 4 : size % 2 == 0 ? 2 : 1;
  for (std::uint32_t done = 0; done < size; done += part)
    step.store({to.space, to.address + done}, part, step.load({from.space, from.address + done}, part));
}

// LDGSTS. The low bits of the source may say how many bytes at the end are zeros instead.
void copy_to_shared(Step& step) {
  const auto& source = step.decoded.accesses.at(1);
  const auto size = source.bytes.value_or(4);
  const auto to = step.location_of(step.decoded.accesses[0]);
  for (std::uint32_t done = 0; done < size; done += 4) step.store({to.space, to.address + done}, 4, {});
  if (step.holds(source.enable) == false) return;
  auto from = step.location_of(source);
  const auto zeros = source.size_in_low_bits ? from.address % size : 0;
  from.address -= zeros;
  copy_bytes(step, to, from, size - zeros);
}

Mbarrier& mbarrier_at(Step& step, Address address) {
  if (address >> 24 >= step.cluster.blocks.size()) step.give_up("a barrier is outside the cluster");
  return step.cluster.blocks[address >> 24].mbarriers[address & shared_offset_mask];
}

// SYNCS. A1T0 is one arrival and no bytes, ART0 has the arrivals in a register, and A0TR and A0TX the bytes to be
// expected and those that have come.
void use_mbarrier(Step& step) {
  if (step.has("CCTL") || step.decoded.accesses.empty()) return;
  const auto& access = step.decoded.accesses[0];
  const auto address =
      (step.known_address(access.base) + step.known_address(access.uniform) + access.offset) & dataflow::word_bits;
  auto& barrier = mbarrier_at(step, step.has("RED") ? address : step.in_shared(address).address);
  if (step.has("LDGSTSBAR")) return barrier.update(step.has("ARVCNT") ? 1 : 0, 0);
  const std::int64_t value = step.known_bits(step.instruction.operands.back());
  if (step.has("EXCH")) {
    const auto count = 0x100000 - (value >> 1 & 0xfffff);
    barrier = {count, count, 0, step.read(step.instruction.operands.back(), 1).bits >> 31};
  } else if (step.has("PHASECHK")) {
    const bool passed = barrier.phase != value >> 31;
    step.write(step.operand(0).reg, {passed ? 1U : 0U});
    if (!passed) step.lane().wait = Lane::Wait::yielded;
  } else {
    step.write(step.operand(0).reg, {});
    step.write(step.operand(0).reg.plus(1), {barrier.phase << 31});
    const auto arrivals = step.has("ART0") ? value : step.has("A0TR") || step.has("A0TX") ? 0 : 1;
    if (step.has("OPTOUT")) barrier.count -= arrivals;
    barrier.update(arrivals, step.has("A0TX") ? -value : step.has("A1T0") || step.has("ART0") ? 0 : value);
  }
}

// Calls `fill` with the shared address in each block that a copy goes to, and counts the bytes on that block's barrier.
template <class Fill>
void deliver(Step& step, sass::Register registers, std::uint32_t multicast_mask, std::int64_t bytes, const Fill& fill) {
  const auto to = step.known_address(registers);
  const auto barrier = step.known_address(registers.plus(1));
  for (const auto& block : step.cluster.blocks) {
    if (step.has("MULTICAST") ? (multicast_mask >> block.rank & 1) == 0 : block.rank != to >> 24) continue;
    const auto in_block = [&](Address address) { return Address{block.rank} << 24 | (address & shared_offset_mask); };
    fill(in_block(to));
    mbarrier_at(step, in_block(barrier)).update(0, -bytes);
  }
}

// A copy to global memory matters only if it takes the staged NaN along.
void note_departure(Step& step, Address to, Address from, std::uint32_t size) {
  auto& cluster = step.cluster;
  if (!cluster.staged_at || *cluster.staged_at - from >= size) return;
  cluster.outcome.copied_to = to + *cluster.staged_at - from;
  cluster.staged_at.reset();
}

void copy_in_bulk(Step& step) {
  const auto detail = step.known_bits(step.operand(2));
  const auto bytes = (detail & 0xffff) * 16;
  const auto& accesses = step.decoded.accesses;
  const auto from = step.location_of(accesses.at(1));
  if (accesses[0].space == MemorySpace::global)
    return note_departure(step, step.location_of(accesses[0]).address, from.address, bytes);
  if (step.instruction.is(sass::Kind::bulk_reduce)) step.give_up("a reduction can't be followed");
  deliver(step, step.operand(0).uniform, detail >> 16, bytes,
          [&](Address to) { copy_bytes(step, {MemorySpace::shared, to}, from, bytes); });
}

TensorMap read_tensor_map(Step& step) {
  auto location = step.resolve_generic(step.known_address(step.operand(1).uniform, true));
  std::array<std::uint8_t, tensor_map_bytes / 2> bytes{};
  for (std::size_t at = 0; at < bytes.size(); at += 4, location.address += 4) {
    const auto cell = step.load(location);
    if (!cell.known) step.give_up("the tensor map can't be read");
    std::memcpy(&bytes[at], &cell.bits, 4);
  }
  // cuDNN fills in its maps itself, and sets a flag there that the driver never does.
  bytes[8] &= ~2U;
  const auto map = decode_tensor_map(bytes);
  const auto skips_none = [](std::uint32_t size, std::uint32_t stride) { return size == 1 || stride == 1; };
  if (!map || map->is_im2col || map->interleave_bytes != 0 ||
      !std::ranges::equal(map->box, map->element_strides, skips_none))
    step.give_up("this kind of tensor map can't be followed");
  return *map;
}

std::int64_t elements_in_box(const TensorMap& map) {
  std::int64_t count = 1;
  for (const auto size : map.box) count *= size;
  return count;
}

// Calls `visit` with each element's address in shared memory, and with that in the tensor unless it lies outside.
template <class Visit>
void for_each_element(Step& step, const TensorMap& map, sass::Register coordinates, Address buffer,
                      const Visit& visit) {
  std::vector<std::int64_t> first;
  for (std::size_t axis = 0; axis < map.box.size(); ++axis)
    first.push_back(static_cast<std::int32_t>(step.known_address(coordinates.plus(static_cast<int>(axis)))));
  const Address swizzle_mask = map.swizzle_bytes == 0 ? 0 : map.swizzle_bytes - 16;
  for (std::int64_t element = 0, count = elements_in_box(map); element < count; ++element) {
    Address address = map.base;
    bool is_inside = true;
    for (std::size_t axis = 0, rest = element; axis < first.size(); rest /= map.box[axis++]) {
      const std::uint64_t coordinate = first[axis] + rest % map.box[axis];
      is_inside = is_inside && coordinate < map.sizes[axis];
      address += coordinate * (axis == 0 ? map.element_bytes : map.strides[axis - 1]);
    }
    const Address plain = buffer + element * map.element_bytes;
    visit(plain ^ (plain >> 3 & swizzle_mask), is_inside ? std::optional(address) : std::nullopt);
  }
}

// The first operand is a group of registers: the buffer, the barrier, and the coordinates.
void load_tensor(Step& step) {
  const auto map = read_tensor_map(step);
  const auto registers = step.operand(0).uniform;
  const auto mask = step.has("MULTICAST") ? step.known_bits(step.operand(2)) >> 16 : 0;
  deliver(step, registers, mask, elements_in_box(map) * map.element_bytes, [&](Address buffer) {
    for_each_element(step, map, registers.plus(2), buffer, [&](Address to, std::optional<Address> from) {
      if (from) return copy_bytes(step, {MemorySpace::shared, to}, {MemorySpace::global, *from}, map.element_bytes);
      for (std::uint32_t done = 0; done < map.element_bytes; done += 4)
        step.store({MemorySpace::shared, to + done}, std::min(map.element_bytes, 4U),
                   map.fills_with_nan ? unknown_cell : Cell{});
    });
  });
}

// A store has no barrier in its group.
void store_tensor(Step& step) {
  if (!step.cluster.staged_at) return;
  const auto map = read_tensor_map(step);
  const auto registers = step.operand(0).uniform;
  for_each_element(step, map, registers.plus(1), step.in_shared(step.known_address(registers)).address,
                   [&](Address from, std::optional<Address> to) {
                     if (to) note_departure(step, *to, from, map.element_bytes);
                   });
}

}  // namespace

void Mbarrier::update(std::int64_t arrivals, std::int64_t more_bytes) {
  pending -= arrivals;
  bytes += more_bytes;
  if (pending != 0 || bytes != 0) return;
  phase ^= 1;
  pending = count;
}

Execute copy_executor(const sass::Instruction& instruction) {
  switch (instruction.traits.kind) {
    case sass::Kind::async_copy: return [](Step& step) { step.for_each_lane([&] { copy_to_shared(step); }); };
    case sass::Kind::mbarrier: return [](Step& step) { step.for_each_lane([&] { use_mbarrier(step); }); };
    case sass::Kind::bulk_copy:
    case sass::Kind::bulk_reduce: return copy_in_bulk;
    case sass::Kind::tensor_load: return load_tensor;
    case sass::Kind::tensor_store:
    case sass::Kind::tensor_reduce: return store_tensor;
    case sass::Kind::remote_store:
      return [](Step& step) { step.give_up("a store to another block can't be followed"); };
    default: return nullptr;
  }
}

}  // namespace warpsight::nan
