#include "agent/tensor_bounds.hpp"

#include <nvtx3/nvToolsExtMem.h>

#include <algorithm>
#include <array>
#include <utility>

#include "agent/graphs.hpp"
#include "agent/store.hpp"

namespace warpsight::agent {
namespace {

struct Segment {
  std::uint64_t address;
  std::uint64_t bytes;
  nvtxMemHeapHandle_t heap;
  bool has_blocks;
};

std::array<Segment, 8192> segments;
std::array<nvtxMemVirtualRangeDesc_t, 256> exact_sizes;
std::size_t exact_size_count;

nvtxDomainHandle_t domain() {
  static std::atomic<nvtxDomainHandle_t> known;
  if (known == nullptr) known = nvtxDomainCreateA("warpsight");
  return known;
}

// Needs the lock.
Segment* segment_holding(std::uint64_t address) {
  auto* const found =
      std::ranges::find_if(segments, [&](const Segment& each) { return address - each.address < each.bytes; });
  return found != segments.end() ? found : nullptr;
}

nvtxMemHeapHandle_t heap_holding(std::uint64_t address) {
  const Lock lock;
  const auto* const segment = segment_holding(address);
  return segment != nullptr ? segment->heap : nullptr;
}

// PyTorch reports the blocks of one device one at a time, so no other thread gets here for the same segment.
nvtxMemHeapHandle_t heap_for_new_block(std::uint64_t address) {
  Segment* segment = nullptr;
  {
    const Lock lock;
    segment = segment_holding(address);
    if (segment == nullptr) return nullptr;
    // A graph goes on using the blocks that were freed during its capture, so its pool is left whole.
    if (std::exchange(segment->has_blocks, true) || is_any_capture_open()) return segment->heap;
  }
  const nvtxMemVirtualRangeDesc_t range{segment->bytes, as_pointer<void>(segment->address)};
  const nvtxMemHeapDesc_t description{.extCompatID = NVTX_EXT_COMPATID_MEM,
                                      .structSize = sizeof description,
                                      .usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                                      .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                      .typeSpecificDescSize = sizeof range,
                                      .typeSpecificDesc = &range};
  auto* const heap = nvtxMemHeapRegister(domain(), &description);
  const Lock lock;
  return segment->heap = heap;
}

}  // namespace

void on_segment_allocated(std::uint64_t address, std::uint64_t bytes) {
  if (!is_under_sanitizer()) return;
  const Lock lock;
  auto* const free = std::ranges::find(segments, 0, &Segment::bytes);
  if (free != segments.end()) *free = {address, bytes};
}

void before_segment_is_freed(std::uint64_t address) {
  if (!is_under_sanitizer()) return;
  if (auto* const heap = heap_holding(address)) nvtxMemHeapUnregister(domain(), heap);
  const Lock lock;
  if (auto* const segment = segment_holding(address)) *segment = {};
}

void on_block_allocated(std::uint64_t address, std::uint64_t bytes) {
  auto* const heap = is_under_sanitizer() ? heap_for_new_block(address) : nullptr;
  if (heap == nullptr) return;
  const nvtxMemVirtualRangeDesc_t range{bytes, as_pointer<void>(address)};
  const nvtxMemRegionsRegisterBatch_t batch{
      NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, 1, sizeof range, &range, nullptr};
  nvtxMemRegionsRegister(domain(), &batch);
}

void on_block_freed(std::uint64_t address) {
  if (!is_under_sanitizer() || heap_holding(address) == nullptr) return;
  apply_exact_sizes();
  const nvtxMemRegionRef_t region{as_pointer<void>(address)};
  const nvtxMemRegionsUnregisterBatch_t batch{NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_REGION_REF_TYPE_POINTER, 1,
                                              sizeof region,         &region};
  nvtxMemRegionsUnregister(domain(), &batch);
}

void note_exact_size(std::uint64_t address, std::uint64_t bytes) {
  if (!is_under_sanitizer() || exact_size_count == exact_sizes.size()) return;
  const auto* const segment = segment_holding(address);
  if (segment != nullptr && segment->heap != nullptr)
    exact_sizes[exact_size_count++] = {bytes, as_pointer<void>(address)};
}

void apply_exact_sizes() {
  while (is_under_sanitizer()) {
    nvtxMemVirtualRangeDesc_t range{};
    {
      const Lock lock;
      if (exact_size_count == 0) return;
      range = exact_sizes[--exact_size_count];
    }
    const nvtxMemRegionsResizeBatch_t batch{NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, 1,
                                            sizeof range,          &range};
    nvtxMemRegionsResize(domain(), &batch);
  }
}

}  // namespace warpsight::agent
