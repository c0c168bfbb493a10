#pragma once

// Finds the sections of a dump that ends before its section table, which the driver writes last.
//
// The driver writes the sections in one pass with no gaps, and most hold rows that say what they are: a block's row has
// its launch's number, and a thread's row has its lane. So each section's end can be found from what must follow it.
// This knows the order and the row sizes of driver 580, for a light dump of one launch on one GPU. Anything else fails
// the checks and is not recovered.

#include <elf.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace warpsight::dump {

using ReadFile = std::function<void(std::uint64_t offset, void* into, std::size_t size)>;

// The sections of every SM that is whole. Empty unless there is one. An SM with no block leaves no trace, so the
// blocks are given to the SMs in order.
std::vector<Elf64_Shdr> recover_sections(const ReadFile& read, std::uint64_t file_size);

}  // namespace warpsight::dump
