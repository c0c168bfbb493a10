#pragma once

// The state of a replay. Only this folder includes it.

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "debugger/dataflow/effect.hpp"
#include "debugger/nan/replay/replay.hpp"

namespace warpsight::nan {

constexpr Cell unknown_cell{.known = false};
constexpr Address shared_offset_mask = 0xffffff;  // Above it, a shared address has a block's rank in its cluster.

constexpr std::uint32_t named_barriers = 16;

using Comparison = std::optional<std::array<Number, 2>>;

struct Lane {
  enum class Wait : std::uint8_t { none, yielded, convergence, warp, block, cluster, held, exited };

  CodePlace place;
  std::vector<CodePlace> calls;  // Outermost first.
  Wait wait = Wait::none;
  std::uint32_t wait_detail = 0;  // Which barrier, or which lanes.
  ThreadIndex thread;
  std::vector<Cell> variables;  // Indexed by dataflow::Variable. The uniform ones are the first lane's.
  std::unordered_map<Address, Cell> local;

  // The floats whose comparison set each predicate, and those on which the latest branch depended.
  std::array<Comparison, 8> compared;
  Comparison branched_on;

  // The compiler's helpers finish the hard cases of divisions and roots with integer instructions, so whatever they
  // make is put down to the operation as a whole. These are the operands of the one that is under way.
  std::vector<Number> helper_operands;
  bool awaits_helper_operand = false;
  std::uint64_t latest_double_sum = 0;
};

struct ReplayWarp {
  std::array<Lane, lanes_per_warp> lanes;
  std::array<std::uint32_t, 16> convergence_masks{};
  std::uint32_t cluster_arrivals = 0;

  std::uint32_t live() const;
};

struct Mbarrier {
  std::int64_t count = 0;
  std::int64_t pending = 0;
  std::int64_t bytes = 0;
  std::uint32_t phase = 0;

  void update(std::int64_t arrivals, std::int64_t more_bytes);
};

struct NamedBarrier {
  std::uint32_t arrived = 0;
  std::optional<std::uint32_t> expected;  // Empty for all threads that have not exited.
};

struct Block {
  BlockIndex index;
  std::uint32_t rank = 0;  // In its cluster.
  std::vector<ReplayWarp> warps;
  std::vector<Cell> shared;
  std::map<std::uint32_t, Mbarrier> mbarriers;
  std::array<NamedBarrier, named_barriers + 8> barriers;  // The last are those of the warpgroups.
};

// Of global or constant memory.
struct Page {
  static constexpr std::size_t bytes = 256;

  std::array<Cell, bytes / 4> cells;
  std::bitset<bytes / 4> is_filled;
  std::bitset<bytes / 2> was_loaded;
  std::bitset<bytes / 2> was_stored;
};

class Step;

// What is worked out once for an instruction.
struct Decoded {
  void (*execute)(Step&) = nullptr;
  dataflow::Effect effect;
  std::optional<dataflow::FloatInstruction> floating;
  std::optional<dataflow::MatrixInstruction> matrix;
  std::vector<sass::Access> accesses;
  Tag constant = 0;
};

struct Cluster {
  ModuleCode& code;
  const ReplayRequest& request;
  std::vector<Block> blocks{};
  std::array<std::unordered_map<Address, Page>, 2> pages{};  // Global, and constant with the bank above the offset.
  std::map<CodePlace, Decoded> decoded{};
  std::string first_unknown{};  // The first instruction whose result couldn't be worked out.

  std::string first_failure{};  // Why a warp was left where it is.

  bool has_drawn_ticket = false;

  Replayed outcome{.events = {Event{}}};
  bool has_stored = false;  // The held thread has come to its store, with a NaN or without.
  bool has_stored_nan = false;
  std::optional<Address> staged_at{};  // Where that NaN lies in shared memory, until it is overwritten or copied.
};

}  // namespace warpsight::nan
