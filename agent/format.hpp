#pragma once

// The file in which the library keeps one process's history. Its size is fixed, and old entries make way for new ones.
// The reader may find it at any moment, so an entry is written first and counted afterwards.

#include <array>
#include <cstddef>
#include <cstdint>

namespace warpsight::agent {

constexpr const char* folder_variable = "WARPSIGHT_HISTORY";
constexpr const char* tracer_variable = "WARPSIGHT_TRACER";       // The process whose children may attach to the job.
constexpr const char* sanitizer_variable = "WARPSIGHT_THOROUGH";  // 1 under compute-sanitizer.
constexpr const char* file_prefix = "history.";                   // The process id follows.

constexpr std::uint64_t file_magic = 0x7473'6968'7072'6177;  // "warphist"
constexpr std::uint32_t file_version = 1;

// The offset of an item in File::items, where things that repeat are stored once. Zero stands for none.
using ItemId = std::uint32_t;

enum class ItemKind : std::uint32_t { text = 1, native_frame, python_frame, kernel, source };

// Each item starts with this, at a multiple of 8 bytes.
struct ItemHeader {
  ItemKind kind;
  std::uint32_t bytes;  // Of what follows.
};

struct NativeFrame {
  ItemId caller;
  ItemId module;          // Its path.
  std::uint64_t address;  // The return address, as the module's file numbers it.
  std::uint64_t bias;     // What was added to that when the module was loaded.
};

struct PythonFrame {
  ItemId caller;
  ItemId file;
  ItemId function;
  std::int32_t line;
};

struct ParameterPlace {
  std::uint16_t offset;
  std::uint16_t bytes;
};

// A ParameterPlace for each parameter follows it.
struct Kernel {
  std::uint64_t launches;
  ItemId symbol;
  std::uint32_t parameter_bytes;
};

// A source file that was compiled at run time.
struct Source {
  ItemId name;
  ItemId text;
};

// The innermost frames.
struct Stacks {
  ItemId native;
  ItemId python;
};

constexpr std::uint32_t no_stream = ~0U;

using CallName = std::array<char, 40>;

struct Call {
  std::int32_t thread;  // Zero while the entry is free.
  std::uint32_t stream;
  std::uint64_t serial;
  std::uint64_t until;  // It may wait for the operations up to this time.
  Stacks stacks;
  ItemId symbol;
  std::uint32_t context;
  CallName name;
};

enum class Subscriber : std::uint32_t { none, cupti, sanitizer };

// A time is a count of the process's operations, allocations and frees.
struct Header {
  std::uint64_t magic;
  std::uint32_t version;
  std::int32_t process;
  std::int32_t rank;  // These two are -1 if no launcher has set them.
  std::int32_t world_size;
  std::uint32_t has_context;
  std::uint32_t waits_at_exception;
  Subscriber subscriber;
  std::int32_t sticky_error;
  CallName sticky_call;
  std::uint64_t time;
  std::uint64_t launches;
  std::uint64_t progress;
  std::uint32_t item_bytes;
  std::uint32_t lost_allocations;  // Those for which the table had no room.
  std::array<Call, 64> calls;
};

struct Stream {
  std::uint32_t number;
  std::uint32_t context;  // Contexts count from 1, by first use.
  std::uint32_t is_legacy_default;
  std::uint32_t is_non_blocking;
  std::uint64_t finished_until;  // A synchronisation has shown that its operations up to this time are done.
};

enum class OperationKind : std::uint16_t {
  kernel,
  graph,
  copy,
  memset,
  host_function,
  event_record,
  event_wait,
  value_wait
};

constexpr std::uint16_t not_returned = 0xffff;

struct Operation {
  std::uint64_t time;
  OperationKind kind;
  std::uint16_t result;  // The CUresult, or `not_returned`.
  std::uint32_t stream;
  std::int32_t thread;
  ItemId kernel;
  Stacks stacks;
  std::uint64_t number;  // Of a launch. Of a graph's node, its place in the graph.
  // Which launch of its kernel, or which replay of its graph, it is. For an event_wait, when the event was recorded.
  std::uint64_t ordinal;
  std::uint32_t graph;
  std::uint32_t awaited_stream;
  std::uint64_t parameters_at;  // A position in the log's bytes.
  std::uint32_t parameter_bytes;
  std::uint32_t shared_bytes;
  std::array<std::uint32_t, 3> blocks;
  std::array<std::uint32_t, 3> threads;
  // The driver numbers a context's grids, its own included. These bound the number of this one.
  std::uint64_t least_grid_id;
  std::uint64_t greatest_grid_id;
};

// Entry N is at N % capacity.
template <class Entry, std::size_t capacity>
struct Ring {
  std::uint64_t count;
  std::array<Entry, capacity> entries;
};

struct OperationLog {
  Ring<Operation, 16384> operations;
  Ring<char, std::size_t{2} << 20> parameters;  // One launch's never wrap round the end.
};

constexpr std::size_t most_dimensions = 5;

struct Tensor {
  std::uint64_t address;  // Zero for none.
  ItemId name;
  ItemId dtype;
  std::uint32_t element_bytes;
  std::uint32_t dimensions;
  std::array<std::uint32_t, most_dimensions> shape;
  std::array<std::uint32_t, most_dimensions> strides;  // In elements.
};

enum class AllocationKind : std::uint16_t {
  driver = 1,
  // One piece of a range of virtual memory.
  mapping,
  // A block of PyTorch's caching allocator.
  block,
  // The memory of a CuPy array. Its pool can't be watched, so the two times say when it was first and last seen.
  array,
};

struct Allocation {
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint64_t allocated;
  std::uint64_t freed;  // Zero while it is in use.
  Stacks allocated_at;
  Stacks freed_at;
  AllocationKind kind;
  std::uint16_t is_from_capture;  // Whether a graph was being captured when it was made.
  std::uint32_t identity;         // Tells apart the arrays that have had one address.
  std::uint32_t freed_on;         // The stream of a cuMemFreeAsync, or `no_stream`.
  std::uint32_t unused_bytes;     // At the end of a block, once its storage has been seen.
  Tensor whole;                   // The largest tensor that was seen in it.
  Tensor view;                    // The latest that starts further in.
};

struct File {
  Header header;
  std::array<Stream, 1024> streams;  // Stream N is at N % 1024.
  OperationLog queued;
  OperationLog graph_nodes;
  std::array<Allocation, 32768> allocations;  // A hash table. A freed one stays until its place is needed.
  Ring<Allocation, 16384> former_allocations;
  std::array<char, std::size_t{8} << 20> items;
};

// After one of these, every call in the context fails.
constexpr bool is_sticky_error(int result) {
  return result == 214 || result == 700 || result == 702 || result == 710 || (result >= 714 && result <= 719) ||
         result == 721;
}

}  // namespace warpsight::agent
