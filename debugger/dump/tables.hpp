#pragma once

// The tables of cudacoredump.h, each with the size of its first version and a limit far above any real GPU's.

#include <cudacoredump.h>

#include <cstddef>

#include "debugger/dump/elf_file.hpp"
#include "debugger/model/coordinates.hpp"

namespace warpsight::dump {

inline auto device_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgDeviceTableEntry>(table, offsetof(CudbgDeviceTableEntry, numUniformRegsPrWarp), 256);
}
inline auto context_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgContextTableEntry>(table, offsetof(CudbgContextTableEntry, tid), 1024);
}
inline auto module_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgModuleTableEntry>(table, sizeof(std::uint64_t), 262'144);
}
inline auto grid_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgGridTableEntry>(table, offsetof(CudbgGridTableEntry, clusterDimX), 16'384);
}
inline auto constant_bank_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgConstBankTableEntry>(table, offsetof(CudbgConstBankTableEntry, bankId), 256);
}
inline auto sm_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgSmTableEntry>(table, sizeof(std::uint32_t), 4096);
}
inline auto block_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgCTATableEntry>(table, offsetof(CudbgCTATableEntry, padding0), 256);
}
inline auto warp_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgWarpTableEntry>(table, offsetof(CudbgWarpTableEntry, padding0), 256);
}
inline auto lane_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgThreadTableEntry>(table, offsetof(CudbgThreadTableEntry, ccRegister), lanes_per_warp);
}
inline auto stack_rows(const ElfFile& file, const Section* table) {
  return file.table<CudbgBacktraceTableEntry>(table, offsetof(CudbgBacktraceTableEntry, pad), 65'536);
}

}  // namespace warpsight::dump
