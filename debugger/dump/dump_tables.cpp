// Reads a dump's tables, from the devices down to the lanes.

#include <cudadebugger.h>
#include <fmt/format.h>

#include <set>

#include "base/tasks.hpp"
#include "debugger/dump/dump_snapshot.hpp"
#include "debugger/dump/tables.hpp"

namespace warpsight::dump {
namespace {

constexpr std::size_t most_warps = 2'000'000;
constexpr std::uint32_t most_threads_in_a_block = 4096;
// A flag in cudadebugger.h of 13.3. It leaves out the memory of other contexts, which a kernel may reach as a peer.
constexpr std::uint32_t faulted_contexts_only = 1 << 7;
constexpr Extent largest_grid{0x7fffffff, 0xffff, 0xffff};

bool is_possible_block(Extent threads) {
  return std::max({threads.x, threads.y, threads.z}) <= most_threads_in_a_block && volume(threads) != 0 &&
         volume(threads) <= most_threads_in_a_block;
}

bool is_possible_grid(Extent blocks) { return within(Extent{blocks.x - 1, blocks.y - 1, blocks.z - 1}, largest_grid); }

}  // namespace

DumpSnapshot::DumpSnapshot(ElfFile file) : file_(std::move(file)) {
  const auto tables = file_.of_type(CUDBG_SHT_DEV_TABLE);
  if (tables.size() != 1) file_.corrupt(tables.empty() ? "it has no table of devices" : "it has two tables of devices");
  const auto rows = device_rows(file_, tables.data());
  if (rows.empty()) file_.corrupt("it lists no device");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto& entry = rows[row];
    const DeviceId id{entry.devId};
    if (std::ranges::find(devices_, id, &Device::id) != devices_.end()) file_.corrupt("it lists a device twice");
    devices_.push_back({id, file_.string_at(entry.devName), fmt::format("sm_{}{}", entry.smMajor, entry.smMinor),
                        entry.numSMs, entry.numWarpsPerSM});
    read_device(tables.front(), row, id);
  }
  std::ranges::sort(warps_, {}, &Warp::slot);
  std::ranges::stable_sort(faults_, {}, [](const Fault& f) { return std::tuple(!f.warp, f.device, f.sm, f.warp); });

  std::set<std::uint64_t> running;
  for (const auto& grid : grid_parts_) running.insert(grid.module);
  std::ranges::stable_partition(modules_, [&](const Module& module) { return running.contains(module.handle); });
  read_global_memory();
}

void DumpSnapshot::read_device(const Section& table, std::size_t row, DeviceId device) {
  const auto windows = read_contexts(file_.child(CUDBG_SHT_CTX_TABLE, table, row), device);
  read_grids(file_.child(CUDBG_SHT_GRID_TABLE, table, row), device, windows);

  const Section* const sm_table = file_.child(CUDBG_SHT_SM_TABLE, table, row);
  const auto sms = sm_rows(file_, sm_table);
  for (std::size_t at = 0; at < sms.size(); ++at) {
    Fault sm_fault{.code = sms[at].exception, .device = device, .sm = SmId{sms[at].smId}};
    if (sms[at].errorPCValid != 0) sm_fault.pc = sms[at].errorPC;
    if (sms[at].exceptionString != 0) sm_fault.message = file_.string_at(sms[at].exceptionString);
    const auto faults_before = faults_.size();
    read_blocks(file_.child(CUDBG_SHT_CTA_TABLE, *sm_table, at), sm_fault);
    if (sm_fault.code != CUDBG_EXCEPTION_NONE && faults_.size() == faults_before) faults_.push_back(sm_fault);
    give_way();
  }
}

DumpSnapshot::WindowsByContext DumpSnapshot::read_contexts(const Section* table, DeviceId device) {
  WindowsByContext windows;
  const auto contexts = context_rows(file_, table);
  for (std::size_t at = 0; at < contexts.size(); ++at) {
    windows[contexts[at].contextId] = {contexts[at].sharedWindowBase, contexts[at].localWindowBase};
    const Section* const module_table = file_.child(CUDBG_SHT_MOD_TABLE, *table, at);
    const auto modules = module_rows(file_, module_table);
    for (std::size_t row = 0; row < modules.size(); ++row) {
      if (const Section* const relocated = file_.child(CUDBG_SHT_RELF_IMG, *module_table, row)) {
        modules_.push_back(
            {device, modules[row].moduleHandle, relocated, file_.child(CUDBG_SHT_ELF_IMG, *module_table, row)});
      }
    }
  }
  return windows;
}

void DumpSnapshot::read_grids(const Section* table, DeviceId device, const WindowsByContext& windows) {
  const auto rows = grid_rows(file_, table);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto& entry = rows[row];
    Grid grid{.device = device,
              .id = static_cast<GridId>(entry.gridId64),
              .blocks = {entry.gridDimX, entry.gridDimY, entry.gridDimZ},
              .threads = {entry.blockDimX, entry.blockDimY, entry.blockDimZ}};
    if (!is_possible_grid(grid.blocks) || !is_possible_block(grid.threads)) {
      file_.corrupt("a launch has an impossible shape");
    }
    const Extent cluster{entry.clusterDimX, entry.clusterDimY, entry.clusterDimZ};
    if (is_possible_block(cluster)) grid.cluster = cluster;
    if (entry.functionEntry != 0) grid.entry = entry.functionEntry;
    if (!grid_positions_.emplace(std::pair(device, grid.id), grids_.size()).second) continue;
    grids_.push_back(grid);

    const auto context = windows.find(entry.contextId);
    grid_parts_.push_back({file_.child(CUDBG_SHT_PARAM_MEM, *table, row), file_.child(CUDBG_SHT_CB_TABLE, *table, row),
                           entry.paramsOffset, entry.moduleHandle,
                           context != windows.end() ? std::optional(context->second) : std::nullopt});
  }
}

void DumpSnapshot::read_blocks(const Section* table, const Fault& sm_fault) {
  const auto rows = block_rows(file_, table);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Warp block{.slot = {sm_fault.device, sm_fault.sm, {}},
                     .grid = static_cast<GridId>(rows[row].gridId64),
                     .block = {rows[row].blockIdxX, rows[row].blockIdxY, rows[row].blockIdxZ}};
    const auto grid = grid_positions_.find({sm_fault.device, block.grid});
    if (grid == grid_positions_.end()) file_.corrupt("a block belongs to no launch");
    if (!within(block.block, largest_grid)) file_.corrupt("a block has an impossible index");
    grids_[grid->second].cover(block.block);
    WarpParts parts{.grid = grid->second, .shared = file_.child(CUDBG_SHT_SHARED_MEM, *table, row)};
    const Extent cluster{rows[row].clusterDimX, rows[row].clusterDimY, rows[row].clusterDimZ};
    if (grids_[grid->second].cluster && is_possible_block(cluster)) parts.cluster = cluster;
    read_warps(file_.child(CUDBG_SHT_WP_TABLE, *table, row), block, parts, sm_fault);
  }
}

void DumpSnapshot::read_warps(const Section* table, Warp block, const WarpParts& block_parts, const Fault& sm_fault) {
  const Extent threads = grids_[block_parts.grid].threads;
  const auto rows = warp_rows(file_, table);
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    const auto& entry = rows[row];
    Warp warp = block;
    warp.slot.warp = WarpId{entry.warpId};
    warp.broken = entry.isWarpBroken != 0;
    WarpParts parts = block_parts;
    parts.table = table;
    parts.row = row;
    parts.lanes = file_.child(CUDBG_SHT_LN_TABLE, *table, row);
    if (table->entry_size > offsetof(CudbgWarpTableEntry, sharedMemSize)) parts.shared_size = entry.sharedMemSize;

    Fault fault{.device = sm_fault.device, .sm = sm_fault.sm, .warp = warp.slot.warp};
    for (const auto& thread : lane_rows(file_, parts.lanes)) {
      const LaneId lane{thread.ln};
      if (!LaneMask(entry.validLanesMask).has(lane)) continue;
      const ThreadIndex index{thread.threadIdxX, thread.threadIdxY, thread.threadIdxZ};
      const auto position = linear(index, threads);
      const bool first = warp.valid.empty();
      if (first) warp.rank = position / lanes_per_warp;
      if (!within(index, threads) || position != std::uint64_t{warp.rank} * lanes_per_warp + thread.ln) {
        file_.corrupt("a thread's index doesn't fit its lane");
      }
      const bool active = LaneMask(entry.activeLanesMask).has(lane);
      if (first || (active && warp.active.empty())) warp.pc = thread.virtualPC;
      warp.valid.add(lane);
      if (active) warp.active.add(lane);
      parts.in_a_call = parts.in_a_call || thread.callDepth != 0;
      if (thread.exception != CUDBG_EXCEPTION_NONE) {
        if (fault.lanes.empty()) fault.code = thread.exception;
        fault.lanes.add(lane);
      }
    }
    if (warp.valid.bits() != entry.validLanesMask) file_.corrupt("some threads of a warp are missing");

    if (entry.errorPCValid != 0) fault.pc = entry.errorPC;
    if (fault.lanes.empty() && fault.pc) fault.code = sm_fault.code;
    // Before driver 555 a dump has no code for the SM, so the error PC may be the only sign of a fault.
    if (fault.code != CUDBG_EXCEPTION_NONE || (fault.pc && !warp.broken)) {
      if (fault.code == sm_fault.code) fault.message = sm_fault.message;
      if (warp.valid.empty()) fault.warp.reset();
      faults_.push_back(std::move(fault));
    }
    if (warp.valid.empty()) continue;
    if (!warp_parts_.emplace(warp.slot, parts).second) file_.corrupt("two warps share a slot");
    if (warps_.size() == most_warps) file_.corrupt("it has too many warps");
    warps_.push_back(warp);
  }
}

void DumpSnapshot::read_global_memory() {
  for (const auto type : {CUDBG_SHT_GLOBAL_MEM, CUDBG_SHT_MANAGED_MEM}) {
    std::ranges::copy_if(file_.of_type(type), std::back_inserter(global_), [](const auto& s) { return s.size != 0; });
  }
  std::ranges::sort(global_, {}, &Section::address);
  has_all_global_ = !global_.empty();
  // A light dump may hold some global memory all the same, for the sake of the constant banks.
  for (const auto& section : file_.of_type(CUDBG_SHT_META_DATA)) {
    std::uint32_t flags = 0;
    if (const auto raw = file_.slice(section, offsetof(CudbgMetaDataEntry, flags), sizeof flags)) {
      std::memcpy(&flags, raw->data(), sizeof flags);
    }
    if ((flags & (CUDBG_COREDUMP_SKIP_GLOBAL_MEMORY | faulted_contexts_only)) != 0) has_all_global_ = false;
  }
}

}  // namespace warpsight::dump
