#pragma once

// Tells compute-sanitizer which parts of PyTorch's segments are tensors, through NVTX's interface for memory pools.
// It would otherwise take a whole segment for one allocation. These do nothing unless the job runs under it.

#include <cstdint>

namespace warpsight::agent {

// These are called without the lock.
void on_segment_allocated(std::uint64_t address, std::uint64_t bytes);
void before_segment_is_freed(std::uint64_t address);
void on_block_allocated(std::uint64_t address, std::uint64_t bytes);
void on_block_freed(std::uint64_t address);
void apply_exact_sizes();

// A block is rounded up, and its tensor's own size is learnt later. Needs the lock.
void note_exact_size(std::uint64_t address, std::uint64_t bytes);

}  // namespace warpsight::agent
