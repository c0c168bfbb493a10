#pragma once

// What went wrong on a GPU, as a value. A fact that isn't known is empty, never guessed. Sentences are whole, with
// their capital and full stop, unless a comment says otherwise.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/model/frame.hpp"
#include "debugger/model/job_facts.hpp"
#include "debugger/model/job_process.hpp"
#include "debugger/model/report_kind.hpp"
#include "debugger/model/snapshot.hpp"
#include "debugger/model/tensor_map.hpp"

namespace warpsight {

enum class Certainty { proven, inferred, unknown };

// Enough to move a session's focus to a thread.
struct ThreadPlace {
  WarpSlot slot;
  LaneId lane{};
  BlockIndex block;
  ThreadIndex thread;
};

struct ReportedAccess {
  std::optional<MemorySpace> space;
  std::string direction;  // "read", "write", "atomic", "copy", "prefetch"
  std::optional<std::uint32_t> bytes;
};

struct GuiltyThread {
  ThreadPlace place;
  std::optional<Address> address;
};

struct Culprit {
  std::optional<BlockIndex> block;
  std::vector<GuiltyThread> threads;  // Lowest first. Empty when no thread can be named.
  Certainty certainty = Certainty::unknown;
  std::string reason;  // Follows "Inferred: " and the like: "this dump has no list of allocations."

  // The warp of the lowest guilty thread, or the one that faulted, lane by lane.
  std::optional<WarpSlot> warp;
  LaneMask present;     // Those that ran the instruction.
  LaneMask guilty;      // Drawn as X.
  LaneMask candidates;  // Drawn as ?: neither guilty nor cleared.

  std::size_t further_warps = 0;  // That faulted in the same way, and whose guilty threads are not listed.
};

// The other side of a race, in the culprit's block.
struct Rival {
  ThreadIndex thread;
  std::string direction;  // "read" or "write"
  std::vector<Frame> frames;
  std::optional<std::string> source_line;
};

enum class WaitState {
  block_barrier,
  named_barrier,
  cluster_barrier,
  mbarrier,
  warp_sync,
  spinning,  // In a loop that polls memory.
  lock,
  sleeping,
  dependency,  // For asynchronous work, or for another grid.
  computing,
  unknown,  // The code couldn't be disassembled.
};

// Inclusive, in CUDA's linear order of blocks or of threads.
struct IndexRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  auto operator<=>(const IndexRange&) const = default;
};

// These threads of each of these blocks.
struct ThreadSet {
  std::vector<IndexRange> blocks;
  std::vector<IndexRange> threads;
};

struct PolledWord {
  MemorySpace space = MemorySpace::global;
  Address address = 0;
  std::string relation;                // "parameter 1 + 4". May be empty.
  std::optional<std::uint64_t> value;  // Where the memory can be read.
};

// Threads that wait at one place.
struct WaitGroup {
  WaitState state = WaitState::unknown;
  std::uint64_t thread_count = 0;
  bool suspect = false;
  Grid grid;
  std::vector<ThreadSet> members;
  ThreadPlace representative;  // The lowest. The polled word and the mbarrier are as it sees them.

  std::vector<Frame> frames;  // At the barrier, or at the loop's polling instruction.
  std::optional<std::string> source_line;
  Address pc = 0;
  std::string instruction;

  std::optional<std::uint32_t> barrier;          // Its number.
  std::optional<std::uint32_t> barrier_threads;  // How many it waits for, where the code says.
  std::optional<PolledWord> polled;
  std::optional<MbarrierState> mbarrier;

  std::vector<std::size_t> waits_for;  // Indexes of other groups.
  std::vector<ThreadSet> exited;       // Threads of these blocks that are gone.
  std::vector<std::string> notes;
};

// What several looks at one live launch show.
enum class Progress {
  unknown,    // There was only one look.
  advancing,  // Blocks or warps have finished or begun.
  busy,       // The same threads, but they compute: a long loop, or an endless one.
  stalled,    // Every thread waits where it did.
};

struct ProgressFinding {
  Progress progress = Progress::unknown;
  int samples = 0;
  double seconds = 0;  // From the first to the last.
};

struct Hang {
  std::vector<WaitGroup> groups;  // Suspects first. Every resident thread is in exactly one.
  ProgressFinding progress;
};

enum class CauseId {
  wrapped_offset,
  float_as_index,
  float_as_pointer,
  misaligned_parameter,
  host_pointer,
  freed_memory,
  tensor_coordinate,
  invalid_tensor_map,
  misaligned_shared_buffer,
  nan_from_host,
  lock_holder_exited,
  launch_cannot_start,
  callback_blocked,
  rank_missing,
};

// Why it went wrong. A report has one only where the evidence shows it.
struct Cause {
  CauseId id = CauseId::wrapped_offset;
  std::string text;
};

// A bad index that came from memory.
struct BadIndex {
  std::optional<std::int64_t> value;
  std::optional<std::int64_t> limit;  // The first value that is too large.
  std::optional<Address> loaded_from;
  std::string element;  // The one at `loaded_from`: "element 12 of parameter 2", or "choice[12]". May be empty.
};

// How the lowest guilty thread's address was made: base + stride * index, where the code shows that much.
struct AddressParts {
  Address base = 0;
  std::optional<std::uint32_t> parameter_offset;  // Of the base among the kernel's parameters, if it is one.
  std::optional<Address> base_loaded_from;        // If the base was itself read from memory.
  std::optional<std::uint64_t> stride;            // The bytes that one step of Report::index moves the address.
};

// An operand of the instruction that made a NaN. All but the first two members say where an infinity came from.
struct OriginOperand {
  std::string value;          // "-inf", "0.5"
  std::string type;           // "float"
  std::vector<Frame> frames;  // Of the instruction that made it, or of an earlier launch's store.
  std::optional<Address> loaded_from;
  std::optional<LaunchSite> launch_site;  // Of that earlier launch, or of the copy from the host.
  bool from_host = false;
};

// The instruction that made a NaN from operands that were no NaNs.
struct NanOrigin {
  std::vector<Frame> frames;
  std::optional<std::string> source_line;
  std::string instruction;
  std::string operation;  // "inf / inf"
  std::vector<OriginOperand> operands;
  BlockIndex block;
  ThreadIndex thread;
};

struct Report {
  std::string source;  // The dump's path, or empty for a live process. Filled by the caller.
  ReportKind kind = ReportKind::idle;
  std::string title;  // "Illegal address"
  // Follows the title and a colon, with no full stop: "block (5,0,0) thread (41,0,0) read 4 bytes of…"
  std::string verdict;

  std::optional<Grid> grid;
  std::vector<Frame> frames;               // At the faulting instruction, innermost first. The text folds recursion.
  std::optional<std::string> source_line;  // Of leading_frame(frames). diagnose() fills it.
  std::optional<Address> pc;
  std::string instruction;  // "LDG.E R9, desc[UR4][R8.64]"

  std::optional<std::uint32_t> exception_code;
  std::string message;  // An assert's text, or the driver's words.
  std::optional<ReportedAccess> access;
  std::optional<Culprit> culprit;
  std::optional<Rival> rival;
  std::optional<Hang> hang;
  std::optional<AddressParts> address_parts;
  std::optional<Allocation> allocation;  // The one that the access was meant for.
  std::optional<BadIndex> index;
  std::vector<Address> compared_addresses;  // In global memory, of the values that an assert's evidence gives.
  std::optional<TensorCopy> tensor_copy;
  std::optional<NanOrigin> origin;
  std::vector<Cause> causes;
  std::vector<JobProcess> processes;  // For a hang or an idle GPU, where they were examined. Suspects come first.

  std::vector<std::string> evidence;
  std::vector<std::string> missing;  // What would have told more, and how to get it.
  std::vector<std::string> next_steps;
  std::optional<LaunchSite> launch_site;  // Filled by the caller.
};

// As the JSON has them: "inferred", "block_barrier", "shared", "stalled".
std::string_view name_of(Certainty certainty);
std::string_view name_of(WaitState state);
std::string_view name_of(MemorySpace space);
std::string_view name_of(Progress progress);
std::string_view name_of(CauseId id);

// The innermost of the frames whose CodeOwner is the most telling. Null for no frames.
const Frame* leading_frame(const std::vector<Frame>& frames);

// Where a session should put its focus: on the lowest guilty thread, or in the first group of a hang.
std::optional<ThreadPlace> thread_to_show(const Report& report);

}  // namespace warpsight
