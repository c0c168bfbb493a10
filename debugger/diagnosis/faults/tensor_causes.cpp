// On an H100 each broken demand has its own exception. A bad map or coordinate is an illegal instruction, a buffer or a
// map at an odd address is misaligned, and a buffer or a block that isn't there is out of range.

#include "debugger/diagnosis/faults/tensor_causes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "debugger/diagnosis/faults/causes.hpp"
#include "debugger/diagnosis/faults/exceptions.hpp"
#include "debugger/diagnosis/wording/wording.hpp"

namespace warpsight::faults {
namespace {

constexpr Address buffer_alignment = 128;
constexpr std::int64_t row_alignment = 16;
constexpr Address page_size = 2 << 20;
constexpr std::string_view pass_the_map =
    "Pass the map by value as a const __grid_constant__ parameter, or copy it to device memory.";

bool add_misplaced_map(Report& report, const StoppedWarp& stopped, const CopyOperands& operands) {
  const auto address = operands.copy.map_address;
  if (!address || operands.map_was_read) return false;
  if (add_host_pointer(report, stopped, "the tensor map's address", *address)) {
    report.next_steps = {std::string(pass_the_map)};
    return true;
  }
  const auto space = stopped.facts.resolve(MemorySpace::generic, *address).space;
  if (space == MemorySpace::local || space == MemorySpace::shared) {
    add_cause(
        report, CauseId::invalid_tensor_map,
        fmt::format("The tensor map is in {} memory, where a copy can't read it.{}", name_of(space),
                    space == MemorySpace::local ? " Taking the address of a plain parameter copies it there." : ""),
        std::string(pass_the_map));
  } else if (operands.map_is_unmapped || *address == 0) {
    add_cause(report, CauseId::invalid_tensor_map,
              fmt::format("Nothing is mapped at the tensor map's address, {:#x}.", *address),
              std::string(pass_the_map));
  }
  return !report.causes.empty();
}

bool add_unfit_map(Report& report, const CopyOperands& operands) {
  const auto& map = operands.copy.map;
  if (operands.map_was_read && !map) {
    add_cause(report, CauseId::invalid_tensor_map,
              capitalised(operands.map_name + " holds nothing that the driver could have encoded."),
              "Check the result of cuTensorMapEncodeTiled, which leaves the map as it was if it fails, and that the "
              "map is copied whole.");
  } else if (map && operands.dimensions != 0 && map->sizes.size() != operands.dimensions) {
    add_cause(report, CauseId::invalid_tensor_map,
              fmt::format("The map has {}, but the instruction is for {}.", counted(map->sizes.size(), "dimension"),
                          operands.dimensions),
              "Encode the map with the rank that the kernel's copy has.");
  } else if (map && map->is_im2col != operands.is_im2col) {
    add_cause(report, CauseId::invalid_tensor_map,
              map->is_im2col ? "The map is for im2col, but the copy is tiled."
                             : "The map is tiled, but the copy is for im2col.",
              "Encode the map in the mode that the kernel's copy has.");
  }
  return !report.causes.empty();
}

bool add_bad_coordinate(Report& report, const CopyOperands& operands) {
  const auto& map = operands.copy.map;
  const auto innermost = operands.innermost.value_or(0);
  if (map && map->interleave_bytes == 0 && std::int64_t{innermost} * map->element_bytes % row_alignment != 0) {
    add_cause(report, CauseId::tensor_coordinate,
              fmt::format("The innermost coordinate, {}, makes {} bytes, which is no multiple of 16.", innermost,
                          std::int64_t{innermost} * map->element_bytes),
              fmt::format("Start the box at a multiple of {} elements, and skip the extra ones in shared memory.",
                          row_alignment / map->element_bytes));
  } else if (!map && innermost % 2 != 0) {
    add_cause(
        report, CauseId::tensor_coordinate,
        fmt::format(
            "The innermost coordinate, {}, is odd, so with no type of element does it make a multiple of 16 bytes.",
            innermost),
        "Start the box at a multiple of 16 bytes, and skip the extra elements in shared memory.");
  } else if (const auto& all = operands.copy.coordinates; all && operands.is_store && std::ranges::min(*all) < 0) {
    add_cause(report, CauseId::tensor_coordinate,
              fmt::format("A coordinate is {}. A load may start before its tensor, but a store may not.",
                          std::ranges::min(*all)),
              "Keep the coordinates of a store at 0 or above.");
  } else if (!map && innermost % row_alignment != 0) {
    report.evidence.push_back(
        fmt::format("The innermost coordinate, {}, must make a multiple of 16 bytes.", innermost));
  }
  return !report.causes.empty();
}

void add_misalignment(Report& report, const CopyOperands& operands) {
  if (const auto address = operands.copy.map_address; address && *address % tensor_map_alignment != 0) {
    add_cause(report, CauseId::invalid_tensor_map,
              fmt::format("The tensor map is at {:#x}, which is no multiple of 64.", *address),
              "Keep the map at a multiple of 64 bytes.");
  }
  if (const auto buffer = operands.shared_buffer; buffer && *buffer % buffer_alignment != 0) {
    add_cause(report, CauseId::misaligned_shared_buffer,
              fmt::format("The buffer is at {:#x} in shared memory, which is no multiple of 128.",
                          *buffer % dataflow::window_size),
              "Declare the buffer alignas(128), and keep each stage's offset a multiple of 128 bytes.");
  }
}

void add_out_of_range(Report& report, const StoppedWarp& stopped, const CopyOperands& operands) {
  auto& snapshot = stopped.facts.snapshot();
  const auto blocks = volume(snapshot.cluster_of(stopped.warp()).value_or(Extent{1, 1, 1}));
  if (operands.multicast_mask && blocks < 32 && *operands.multicast_mask >> blocks != 0) {
    report.evidence.push_back(fmt::format("The multicast mask, {:#b}, names a block beyond the cluster's {}.",
                                          *operands.multicast_mask, blocks));
    report.next_steps = {"Launch with the cluster size that the mask was made for."};
  }
  const auto size = snapshot.shared_size(stopped.warp());
  if (!operands.shared_buffer || !size) return;
  std::uint64_t bytes = 1;
  if (const auto& map = operands.copy.map; map && !map->is_im2col && std::ranges::max(map->element_strides) == 1) {
    bytes = map->element_bytes;
    for (const auto length : map->box) bytes *= length;
  }
  if (const auto start = *operands.shared_buffer % dataflow::window_size; start + bytes > *size) {
    report.evidence.push_back(fmt::format("The buffer starts at {:#x}{}, but the block's shared memory ends at {:#x}.",
                                          start, bytes > 1 ? " and needs " + counted(bytes, "byte") : "", *size));
    report.next_steps = {
        "Check the buffer's offset, and the launch's third argument if it is in dynamic shared memory."};
  }
}

// From the first byte to the last of the part of the box that is inside the tensor. The hardware touches no other.
std::optional<AddressRange> extent_of_box(const TensorMap& map, const std::vector<std::int32_t>& coordinates) {
  if (map.is_im2col || map.interleave_bytes != 0 || coordinates.size() != map.sizes.size()) return std::nullopt;
  AddressRange range{map.base, map.element_bytes};
  for (std::size_t at = 0; at < coordinates.size(); ++at) {
    const auto first = std::max<std::int64_t>(coordinates[at], 0);
    const auto end = std::min(std::int64_t{coordinates[at]} + map.box[at], static_cast<std::int64_t>(map.sizes[at]));
    if (first >= end) return std::nullopt;
    const std::uint64_t stride = at == 0 ? map.element_bytes : map.strides[at - 1];
    range.start += first * stride;
    range.size += (end - 1 - first) * stride;
  }
  return range;
}

// A stride far longer than what it steps over is what a wrong unit or a wrong size looks like.
bool add_wide_stride(Report& report, const TensorMap& map) {
  constexpr std::uint64_t far_longer = 16;
  std::uint64_t inner = map.sizes[0] * map.element_bytes;
  for (std::size_t at = 0; at < map.strides.size(); ++at) {
    if (map.sizes[at + 1] == 1) continue;
    const bool is_stepped_over =
        std::ranges::any_of(map.strides, [&](auto it) { return it > inner && it < map.strides[at]; });
    if (map.strides[at] / far_longer > inner && !is_stepped_over) {
      report.evidence.push_back(fmt::format("{} stride is {}, for {} of data, so the map spans {}.",
                                            at == 0 ? "The row" : "An outer", byte_size(map.strides[at]),
                                            byte_size(inner), byte_size(map.strides[at] * map.sizes[at + 1])));
      return true;
    }
    inner = std::max(inner, map.strides[at] * map.sizes[at + 1]);
  }
  return false;
}

// How much is mapped from `start` on, found by halving. Nothing is mapped at `end`.
std::uint64_t mapped_length(const StoppedWarp& stopped, Address start, Address end) {
  auto mapped = start / page_size;
  auto unmapped = end / page_size;
  while (unmapped - mapped > 1) {
    const auto middle = mapped + (unmapped - mapped) / 2;
    (is_unmapped(stopped, middle * page_size) ? unmapped : mapped) = middle;
  }
  return unmapped * page_size - start;
}

void add_unmapped_tensor(Report& report, const StoppedWarp& stopped, const CopyOperands& operands) {
  const auto& map = *operands.copy.map;
  if (add_host_pointer(report, stopped, "the tensor's base", map.base)) return;
  const auto box = operands.copy.coordinates ? extent_of_box(map, *operands.copy.coordinates) : std::nullopt;
  const auto last = box ? box->start + box->size - 1 : 0;
  const bool starts_unmapped = box && is_unmapped(stopped, box->start);
  if (starts_unmapped && !report.culprit->threads.empty() && !operands.is_in_loop)
    report.culprit->threads[0].address = box->start;
  const bool has_base =
      stopped.facts.memory(stopped.warp().active.first(), {MemorySpace::global, map.base}, 1).has_value();
  const bool lacks_base = is_unmapped(stopped, map.base);
  if (lacks_base || (!has_base && box && last / page_size == map.base / page_size)) {
    report.evidence.push_back(
        fmt::format("{} the tensor was {}freed, or was never in this GPU's memory.",
                    lacks_base ? "Nothing is mapped at its base:" : "The box is in the same page as the base, so",
                    !lacks_base && operands.is_in_loop ? "probably " : ""));
    report.next_steps = {
        "Keep the tensor alive until the kernel ends, and encode the map again whenever the tensor moves."};
    return;
  }
  const bool ends_unmapped = box && is_unmapped(stopped, last);
  if (box) {
    report.evidence.push_back(fmt::format("The box runs from {:#x} to {:#x}, {} past the base{}.", box->start, last,
                                          byte_size(last + 1 - map.base),
                                          starts_unmapped ? ", and nothing is mapped there"
                                          : ends_unmapped ? ", and nothing is mapped where it ends"
                                                          : ""));
  }
  if (add_wide_stride(report, map)) {
    report.next_steps = {"Check the map's strides, which are in bytes, against the allocation."};
    return;
  }
  if (has_base && ends_unmapped && last / page_size > map.base / page_size) {
    report.evidence.push_back(
        fmt::format("Mapped memory ends {} past the base. So the tensor is smaller than the map says, or it was freed "
                    "and its start has been reused.",
                    byte_size(mapped_length(stopped, map.base, last))));
  }
  report.next_steps = {"Check that the tensor has not been freed, and is as large as the map's sizes and strides say."};
}

}  // namespace

void explain_tensor_copy(Report& report, const StoppedWarp& stopped, const Fault& fault, const CopyOperands& operands) {
  const auto& exception = exception_of(fault.code);
  report.next_steps = {
      "Check that the map describes a live allocation, that the innermost coordinate makes a multiple of 16 bytes, "
      "and the shared buffer."};
  if (exception.subject == Subject::alignment) {
    add_misalignment(report, operands);
  } else if (add_misplaced_map(report, stopped, operands)) {
    return;
  } else if (is_page_fault(fault.code)) {
    if (operands.copy.map) add_unmapped_tensor(report, stopped, operands);
  } else if (exception.subject == Subject::address) {
    add_out_of_range(report, stopped, operands);
  } else if (!add_unfit_map(report, operands)) {
    add_bad_coordinate(report, operands);
  }
  if (!report.causes.empty()) return;
  if (operands.is_in_loop && operands.copy.coordinates)
    report.evidence.emplace_back(
        "The thread does not wait for its copies, so an earlier box of this loop may have failed first.");
  if (!operands.copy.map_address) {
    report.missing.emplace_back("The registers that held the tensor map's address have been overwritten.");
  } else if (!operands.map_was_read && stopped.facts.snapshot().is_dump()) {
    report.missing.push_back(capitalised(operands.map_name) +
                             " is in global memory: debug the program live, or dump it without skip_global_memory.");
  }
}

}  // namespace warpsight::faults
