#pragma once

// Reads the calling thread's Python frames. PyTorch lets go of the GIL before it launches, and taking it back could
// deadlock the job. But a thread's own frames, and what they refer to, stay as they are while it is in a call.

#include <cstdint>
#include <span>
#include <string_view>

#include "agent/format.hpp"
#include "agent/python_layout.hpp"

namespace warpsight::agent {

struct LiveFrame {
  std::uint64_t frame;
  std::uint64_t code;
  int offset;  // Of the instruction, in bytes.
};

struct PythonStack {
  ItemId id = 0;
  std::span<const LiveFrame> frames;     // Innermost first. It lasts while the lock is held.
  std::uint64_t outside_frameworks = 0;  // A bit for each of the first 64 that is not PyTorch's, Triton's or the like.
};

// Looks for an interpreter in the process. Call it before the others, and without the lock.
void find_python();
// Null if there is none, or its version is not known.
const PythonLayout* python_layout();
bool is_in_interpreter_loop(std::uint64_t pc);

enum class Purpose { launch, free, other };

// These need the lock.
PythonStack python_stack(Purpose purpose);
// A str as UTF-8, until the next call. Long ones that are not ASCII are cut short.
std::string_view python_text(std::uint64_t string);
std::string_view type_name(std::uint64_t object);
std::string_view function_name(const LiveFrame& frame);
// Zero if it has none of that name.
std::uint64_t local_named(const LiveFrame& frame, std::string_view name);
std::uint64_t local_count(const LiveFrame& frame);
std::uint64_t local_name(const LiveFrame& frame, std::uint64_t index);
// Zero if it is unbound.
std::uint64_t local_value(const LiveFrame& frame, std::uint64_t index);

}  // namespace warpsight::agent
