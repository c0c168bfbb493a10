#include "debugger/dump/recovery.hpp"

#include <cudacoredump.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <optional>

#include "base/tasks.hpp"
#include "debugger/model/coordinates.hpp"

namespace warpsight::dump {
namespace {

constexpr std::uint64_t warp_row_size = offsetof(CudbgWarpTableEntry, barrierScope);
constexpr std::uint64_t stack_top = 1 << 24;
constexpr std::uint64_t most_shared_bytes = 256 << 10;
constexpr std::uint64_t most_local_bytes = 64 << 10;
constexpr std::uint64_t most_parameter_bytes = 33 << 10;
constexpr std::uint32_t most_modules = 4096;
constexpr std::uint32_t most_warps_in_a_block = 32;
constexpr std::uint32_t most_blocks_on_an_sm = 32;
// A warp's row counts two registers that no thread can use.
constexpr std::uint32_t reserved_registers = 2;

// What should come next is not there.
struct Mismatch {};

class Recovery {
 public:
  Recovery(const ReadFile& read, std::uint64_t file_size) : read_(read), file_size_(file_size) {}

  std::vector<Elf64_Shdr> run() {
    std::size_t whole = 0;
    try {
      const auto devices = read_device();
      const auto sms = read_launch(devices, read_modules(devices));
      for (std::uint32_t sm = 0; sm < device_.numSMs; ++sm) {
        read_sm(sms, sm);
        whole = sections_.size();
        give_way();
      }
    } catch (const Mismatch&) {
      sections_.resize(whole);
    }
    return std::move(sections_);
  }

 private:
  static void expect(bool holds) {
    if (!holds) throw Mismatch{};
  }

  template <class T>
  T peek(std::uint64_t ahead = 0, std::size_t size = sizeof(T)) const {
    expect(at_ + ahead + size <= file_size_);
    T value{};
    read_(at_ + ahead, &value, size);
    return value;
  }

  // Gives the new section's number.
  std::uint32_t take(std::uint32_t type, std::uint64_t size, std::uint64_t row_size, std::uint32_t table = 0,
                     std::uint32_t row = 0, std::uint64_t address = 0) {
    expect(size <= file_size_ - at_);
    sections_.push_back({0, type, 0, address, at_, size, table, row, 0, row_size});
    at_ += size;
    return static_cast<std::uint32_t>(sections_.size() - 1);
  }

  std::uint32_t read_device() {
    device_ = peek<CudbgDeviceTableEntry>();
    expect(device_.numLanesPerWarp == lanes_per_warp && device_.numSMs - 1 < 1024 && device_.numPredicatesPrLane == 8 &&
           device_.numUniformRegsPrWarp <= 256 && device_.numUniformPredicatesPrWarp <= 8 &&
           device_.numConvergenceBarriersPrWarp <= 64);
    ++device_.numUniformRegsPrWarp;  // A warp's section also has URZ.
    return take(CUDBG_SHT_DEV_TABLE, sizeof device_, sizeof device_);
  }

  bool is_cubin(std::uint64_t ahead) const {
    return std::memcmp(peek<std::array<char, SELFMAG>>(ahead).data(), ELFMAG, SELFMAG) == 0;
  }

  std::uint64_t cubin_size() const {
    const auto header = peek<Elf64_Ehdr>();
    expect(header.e_shoff < file_size_ && header.e_shoff >= sizeof header);
    auto size = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                         header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    for (std::uint32_t at = 0; at < header.e_shnum; ++at) {
      const auto section = peek<Elf64_Shdr>(header.e_shoff + at * sizeof(Elf64_Shdr));
      if (section.sh_type != SHT_NOBITS) size = std::max(size, section.sh_offset + section.sh_size);
    }
    return size;
  }

  // Gives the context's number. Each module has its cubin as loaded, after the original unless that was skipped.
  std::uint64_t read_modules(std::uint32_t devices) {
    const auto context = peek<CudbgContextTableEntry>();
    const auto contexts = take(CUDBG_SHT_CTX_TABLE, sizeof context, sizeof context, devices);
    constexpr auto row_size = sizeof(CudbgModuleTableEntry);
    std::uint32_t count = 0;
    while (!is_cubin(count * row_size)) expect(++count < most_modules);
    const auto modules = take(CUDBG_SHT_MOD_TABLE, count * row_size, row_size, contexts);
    std::uint32_t images = 0;
    for (; is_cubin(0); ++images) {
      expect(images < 2 * count);
      take(CUDBG_SHT_RELF_IMG, cubin_size(), 0, modules, images);
    }
    expect(images == count || images == 2 * count);
    for (std::uint32_t at = 0; images != count && at < images; ++at) {
      auto& section = sections_[modules + 1 + at];
      section.sh_type = at % 2 == 0 ? CUDBG_SHT_ELF_IMG : CUDBG_SHT_RELF_IMG;
      section.sh_info = at / 2;
    }
    return context.contextId;
  }

  bool is_sm_table(std::uint64_t ahead) const {
    for (auto sm = device_.numSMs; sm-- > 0;) {
      if (peek<std::uint64_t>(ahead + sm * sizeof(CudbgSmTableEntry)) != sm) return false;
    }
    return true;
  }

  // Gives the table of SMs. Before it come the parameters, and then the constant banks from bank 0 on.
  std::uint32_t read_launch(std::uint32_t devices, std::uint64_t context) {
    grid_ = peek<CudbgGridTableEntry>();
    expect(grid_.contextId == context && peek<CudbgGridTableEntry>(sizeof grid_).contextId != context);
    const auto grids = take(CUDBG_SHT_GRID_TABLE, sizeof grid_, sizeof grid_, devices);
    std::uint64_t end = 0;
    while (!is_sm_table(end)) expect(++end < most_parameter_bytes);
    constexpr auto row_size = sizeof(CudbgConstBankTableEntry);
    auto banks = end;
    do {
      expect(banks >= row_size);
      banks -= row_size;
    } while (peek<CudbgConstBankTableEntry>(banks).bankId != 0);
    take(CUDBG_SHT_PARAM_MEM, banks, 0, grids);
    take(CUDBG_SHT_CB_TABLE, end - banks, row_size, grids);
    return take(CUDBG_SHT_SM_TABLE, device_.numSMs * sizeof(CudbgSmTableEntry), sizeof(CudbgSmTableEntry), devices);
  }

  // The size of the shared memory before a block's first warp row, which gives that size unless it was skipped.
  std::optional<std::uint64_t> shared_bytes(std::uint64_t ahead) const {
    const auto fits = [&](std::uint64_t size) {
      const auto warp = peek<CudbgWarpTableEntry>(ahead + size, warp_row_size);
      return (size == 0 || warp.sharedMemSize == size) && warp_count(ahead + size).has_value();
    };
    if (shared_bytes_) return fits(*shared_bytes_) ? shared_bytes_ : std::nullopt;
    for (std::uint64_t size = 0; size <= most_shared_bytes && at_ + ahead + size + warp_row_size < file_size_;
         size += 16) {
      if (fits(size)) return size;
    }
    return std::nullopt;
  }

  std::uint64_t uniform_bytes() const {
    return std::uint64_t{4} *
           (device_.numUniformRegsPrWarp + device_.numUniformPredicatesPrWarp + device_.numConvergenceBarriersPrWarp);
  }

  bool is_thread(std::uint64_t ahead, std::uint32_t lane) const {
    const auto row = peek<CudbgThreadTableEntry>(ahead);
    const ThreadIndex index{row.threadIdxX, row.threadIdxY, row.threadIdxZ};
    const Extent threads{grid_.blockDimX, grid_.blockDimY, grid_.blockDimZ};
    return row.virtualPC >> 32 != 0 && row.ln == lane && within(index, threads) &&
           linear(index, threads) % lanes_per_warp == lane;
  }

  // The rows of a block's warps end where the first warp's uniform registers and threads follow.
  std::optional<std::uint32_t> warp_count(std::uint64_t ahead) const {
    const auto first = peek<CudbgWarpTableEntry>(ahead, warp_row_size);
    std::optional<std::uint32_t> found;
    for (std::uint32_t count = 0; count < most_warps_in_a_block;) {
      const auto row = peek<CudbgWarpTableEntry>(ahead + count++ * warp_row_size, warp_row_size);
      if (row.validLanesMask == 0 || (row.activeLanesMask & ~row.validLanesMask) != 0 || row.isWarpBroken > 1 ||
          row.errorPCValid > 1 || row.warpId >= device_.numWarpsPerSM || row.numRegs <= reserved_registers + 1 ||
          row.numRegs > 256 + reserved_registers || row.sharedMemSize != first.sharedMemSize)
        break;
      auto thread = ahead + count * warp_row_size + uniform_bytes() - sizeof(CudbgThreadTableEntry);
      const auto is_next = [&](LaneId lane) {
        return is_thread(thread += sizeof(CudbgThreadTableEntry), number(lane));
      };
      if (std::ranges::all_of(LaneMask(first.validLanesMask).lanes(), is_next)) found = count;
    }
    return found;
  }

  void read_sm(std::uint32_t sms, std::uint32_t sm) {
    constexpr auto row_size = sizeof(CudbgCTATableEntry);
    const auto is_block = [&](std::uint32_t row) {
      const auto block = peek<CudbgCTATableEntry>(row * row_size);
      return block.gridId64 == grid_.gridId64 && (block.padding0 | block.padding1 | block.padding2) == 0;
    };
    std::uint32_t count = 0;
    std::optional<std::uint64_t> shared;
    while (!shared) {
      expect(count < most_blocks_on_an_sm && is_block(count));
      ++count;
      // Another row is likelier than shared memory that looks like one, and is quicker to rule out.
      if (shared_bytes_ || !is_block(count)) shared = shared_bytes(count * row_size);
    }
    shared_bytes_ = shared;
    const auto blocks = take(CUDBG_SHT_CTA_TABLE, count * row_size, row_size, sms, sm);
    for (std::uint32_t block = 0; block < count; ++block) {
      if (*shared != 0) take(CUDBG_SHT_SHARED_MEM, *shared, 0, blocks, block);
      const auto warps = warp_count(0);
      expect(warps.has_value());
      std::vector<CudbgWarpTableEntry> rows;
      for (std::uint32_t row = 0; row < *warps; ++row)
        rows.push_back(peek<CudbgWarpTableEntry>(row * warp_row_size, warp_row_size));
      const auto table = take(CUDBG_SHT_WP_TABLE, *warps * warp_row_size, warp_row_size, blocks, block);
      for (std::uint32_t row = 0; row < *warps; ++row) read_warp(rows[row], table, row);
    }
  }

  void read_warp(const CudbgWarpTableEntry& warp, std::uint32_t table, std::uint32_t row) {
    take(CUDBG_SHT_DEV_UREGS, std::uint64_t{4} * device_.numUniformRegsPrWarp, 4, table, row);
    take(CUDBG_SHT_DEV_UPRED, std::uint64_t{4} * device_.numUniformPredicatesPrWarp, 4, table, row);
    take(CUDBG_SHT_CBU_BAR, std::uint64_t{4} * device_.numConvergenceBarriersPrWarp, 4, table, row);
    constexpr auto row_size = sizeof(CudbgThreadTableEntry);
    std::vector<std::uint64_t> depths;
    for (const auto lane : LaneMask(warp.validLanesMask).lanes()) {
      expect(is_thread(depths.size() * row_size, number(lane)));
      depths.push_back(peek<CudbgThreadTableEntry>(depths.size() * row_size).callDepth);
    }
    const auto lanes = take(CUDBG_SHT_LN_TABLE, depths.size() * row_size, row_size, table, row);
    const std::uint64_t register_bytes = std::uint64_t{4} * (warp.numRegs - reserved_registers);
    for (std::uint32_t lane = 0; lane < depths.size(); ++lane) {
      const auto stack_bytes = depths[lane] * sizeof(CudbgBacktraceTableEntry);
      if (!local_bytes_) local_bytes_ = find_local_bytes(stack_bytes, register_bytes);
      expect(are_registers(*local_bytes_ + stack_bytes, register_bytes));
      if (*local_bytes_ != 0) take(CUDBG_SHT_LOCAL_MEM, *local_bytes_, 0, lanes, lane, stack_top - *local_bytes_);
      take(CUDBG_SHT_BT, stack_bytes, sizeof(CudbgBacktraceTableEntry), lanes, lane);
      take(CUDBG_SHT_DEV_REGS, register_bytes, 4, lanes, lane);
      take(CUDBG_SHT_DEV_PRED, std::uint64_t{4} * device_.numPredicatesPrLane, 4, lanes, lane);
    }
  }

  // R1 is the stack pointer. The predicates follow the registers, a word each, and the last of them is always true.
  bool are_registers(std::uint64_t ahead, std::uint64_t register_bytes) const {
    if (stack_top - peek<std::uint32_t>(ahead + 4) > most_local_bytes) return false;
    const auto predicates = peek<std::array<std::uint32_t, 8>>(ahead + register_bytes);
    return std::ranges::max(predicates) == 1 && predicates.back() == 1;
  }

  std::uint64_t find_local_bytes(std::uint64_t stack_bytes, std::uint64_t register_bytes) const {
    std::uint64_t size = 0;
    while (!are_registers(size + stack_bytes, register_bytes)) expect((size += 8) <= most_local_bytes);
    return size;
  }

  const ReadFile& read_;
  std::uint64_t file_size_;
  std::uint64_t at_ = sizeof(Elf64_Ehdr);
  std::vector<Elf64_Shdr> sections_{Elf64_Shdr{}};
  CudbgDeviceTableEntry device_{};
  CudbgGridTableEntry grid_{};
  // These are the same throughout a launch.
  std::optional<std::uint64_t> shared_bytes_;
  std::optional<std::uint64_t> local_bytes_;
};

}  // namespace

std::vector<Elf64_Shdr> recover_sections(const ReadFile& read, std::uint64_t file_size) {
  return Recovery(read, file_size).run();
}

}  // namespace warpsight::dump
