#pragma once

// What went wrong on a GPU, as a value. A fact that isn't known is empty, never guessed. Sentences are whole, with
// their capital and full stop, unless a comment says otherwise.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/gpu/frame.hpp"
#include "debugger/gpu/snapshot.hpp"

namespace warpsight {

enum class Certainty { proven, inferred, unknown };

struct Launch {
  DeviceId device{};
  GridId grid{};
  std::string kernel;  // "wild_read(float*, float const*, long*)"
  Extent blocks;       // 0 from compute-sanitizer, which tells only the kernel.
  Extent threads;
  std::optional<Extent> cluster;
  std::optional<Address> entry;
  bool blocks_known = true;  // As in Grid.
};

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

struct MbarrierState {
  std::uint32_t phase = 0;  // Parity of the phase in progress.
  std::uint32_t expected = 0;
  std::uint32_t pending = 0;       // Arrivals.
  std::int32_t pending_bytes = 0;  // Of asynchronous copies.
};

// Threads that wait at one place.
struct WaitGroup {
  WaitState state = WaitState::unknown;
  std::uint64_t thread_count = 0;
  bool suspect = false;
  Launch launch;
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

// Who launched the kernel. Only a live process can tell.
struct LaunchSite {
  std::vector<Frame> host_frames;  // Innermost first, as are the Python ones.
  std::vector<Frame> python_frames;
  std::vector<Frame> python_main_thread;  // Where the launch is not known: how far Python had got since.
};

struct Report {
  std::string source;  // The dump's path, or empty for a live process. Filled by the caller.
  std::string kind;    // "illegal_address": the JSON's name.
  std::string title;   // "Illegal address"
  // Follows the title and a colon, with no full stop: "block (5,0,0) thread (41,0,0) read 4 bytes of…"
  std::string verdict;

  std::optional<Launch> launch;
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

// The innermost frame in the user's own code, else the innermost with a line, else the innermost. Null for no frames.
const Frame* leading_frame(const std::vector<Frame>& frames);

// Where a session should put its focus: on the lowest guilty thread, or in the first group of a hang.
std::optional<ThreadPlace> thread_to_show(const Report& report);

}  // namespace warpsight
