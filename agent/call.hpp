#pragma once

// A call that the job has made to a function for which the library stands in.
//
// All of these functions take integers and pointers only, so a call is passed on as a row of machine words. A version
// of the driver with other parameters may then be recorded wrongly, but it is always called rightly.

#include <array>
#include <cstdint>
#include <string_view>

#include "agent/format.hpp"
#include "agent/python_stack.hpp"

namespace warpsight::agent {

using Word = std::uint64_t;

// The stack as the entry code in interpose.cpp leaves it.
struct EntryFrame {
  std::array<Word, 6> registers;
  Word frame_pointer;
  Word return_address;
  std::array<Word, 5> stack;  // Words past the last argument belong to the caller, and mean nothing.
};

struct Intercepted;

struct Hook {
  const char* symbol;  // As its library exports it: "cuMemcpyAsync_ptsz".
  int (*handle)(Intercepted&);
  int stream_argument;  // Its position, or one of the following.
};

constexpr int takes_no_stream = -1;
constexpr int uses_default_stream = -2;

struct Intercepted {
  const Hook& hook;
  void* original;
  const EntryFrame& frame;

  Word operator[](int position) const { return position < 6 ? frame.registers[position] : frame.stack[position - 6]; }
  int pass_on() const;

  // As the documentation has it: "cuMemcpyAsync".
  std::string_view name() const;
  // Whether a null stream means the thread's own default stream.
  bool is_per_thread() const;

  // Needs the lock. It also looks for tensors among the variables of the Python frames.
  Stacks stacks(Purpose purpose) const;
  ItemId native_frames() const;
};

constexpr int success = 0;

// Shows in the history that this thread is in the call, from begin() until the call has returned.
class CallRecord {
 public:
  explicit CallRecord(const Intercepted& call) : call_(call) {}

  // Needs the lock. The entry is the caller's to complete.
  Call& begin(Stacks stacks, std::uint32_t stream, std::uint32_t context);
  // Needs the lock. Returns `result`.
  int end(int result);

 private:
  const Intercepted& call_;
  Call* entry_ = nullptr;
};

// Needs the lock.
void note_error(const Intercepted& call, int result);

}  // namespace warpsight::agent
