#pragma once

// The one table of SASS opcodes, from sm_75 to sm_120. Other code asks for an instruction's kind, and never compares
// its name. What an instruction computes is in dataflow/semantics_*.cpp.

#include <cstdint>
#include <string_view>

#include "debugger/model/snapshot.hpp"

namespace warpsight::sass {

enum class Kind : std::uint8_t {
  unknown,  // Not in the table.
  other,

  move,
  multiply_add,  // The compiler also uses it as a move.
  shift,
  select,
  permute,
  convert_to_float,
  convert_to_integer,
  convert_float,

  load,
  store,
  atomic,     // It returns the old value.
  reduction,  // An atomic that returns nothing.
  matrix_load,
  matrix_store,
  matrix_move,
  remote_store,  // To another block's shared memory, or to a surface. We don't decode its address.
  mbarrier,
  async_copy,   // cp.async
  bulk_copy,    // cp.async.bulk
  bulk_reduce,  // cp.reduce.async.bulk
  tensor_load,  // These four find their global memory through a tensor map.
  tensor_store,
  tensor_reduce,
  tensor_prefetch,

  branch,
  absolute_branch,
  indirect_branch,
  call,
  return_from_call,
  exit,
  trap,
  takes_address,  // Its last operand is a place in the code, but it doesn't go there.

  collective,  // A shuffle or a match.
  vote,
  elect,
  warp_reduction,
  block_barrier,
  cluster_arrive,
  cluster_wait,
  warp_sync,
  diverge,  // It notes the lanes that will reconverge, and where.
  reconverge,
  leave_convergence,
  move_convergence,
  grid_wait,  // griddepcontrol.wait
  fence,
  sleep,
  set_register_count,
  tensor_memory_atomic,
};

// Which of the leading operands are results.
enum class Results : std::uint8_t {
  none,
  predicates,
  all_predicates,
  word,
  by_type,  // One register, or as many as a modifier such as .64 or .WIDE asks for.
  pair,
  quad,
  matrix,         // As many as the shape in a modifier asks for.
  double_matrix,  // Up to eight.
  tensor_memory,
  texture,  // Two groups of up to four.
};

struct Opcode {
  Kind kind = Kind::unknown;
  Results results = Results::none;
  MemorySpace space = MemorySpace::global;  // Of its address, if it has one.
  bool is_work = false;                     // No wait needs it, so a loop that runs it is computing.
  bool is_simple = false;                   // Ordinary arithmetic of a fixed latency.
};

// For a name without modifiers, such as "LDG".
Opcode find_opcode(std::string_view name);

}  // namespace warpsight::sass
