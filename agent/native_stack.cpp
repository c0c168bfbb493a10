// glibc's backtrace() interprets each frame's unwind table every time, which takes longer than a launch. Here libgcc
// interprets it once for each return address, and the result is cached.

#include "agent/native_stack.hpp"

#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "agent/hash_map.hpp"
#include "agent/python_stack.hpp"
#include "agent/store.hpp"

// libgcc has kept this function and its structure unchanged since GCC 3, for the sake of older programs.
struct LibgccFrameState {
  void* cfa;
  void* exception;
  long cfa_offset;
  long argument_bytes;
  std::array<long, 18> offsets;
  unsigned short cfa_register;
  unsigned short return_address_column;
  std::array<char, 18> how_saved;
};
extern "C" LibgccFrameState* libgcc_frame_state(void* pc, LibgccFrameState* state) __asm__("__frame_state_for");

namespace warpsight::agent {
namespace {

constexpr std::size_t most_native_frames = 96;

// How to get from a frame to its caller's. The CFA is the caller's stack pointer, just above the return address.
struct UnwindRule {
  std::int32_t cfa_offset;           // Zero where the stack ends.
  std::int16_t saved_frame_pointer;  // Its offset from the CFA, or zero if the function leaves it alone.
  bool cfa_from_frame_pointer;
  bool known;
};

struct StackBounds {
  std::uint64_t low;
  std::uint64_t high;
};

HashMap<UnwindRule, 32768> unwind_rules;
HashMap<ItemId, 32768> native_stacks;
thread_local StackBounds stack_bounds;

UnwindRule find_rule(std::uint64_t pc) {
  constexpr int rbp = 6;
  constexpr int rsp = 7;
  constexpr char at_offset = 1;
  LibgccFrameState state{};
  if (is_in_interpreter_loop(pc) || libgcc_frame_state(as_pointer<void>(pc - 1), &state) == nullptr ||
      (state.cfa_register != rbp && state.cfa_register != rsp) || state.return_address_column >= 18 ||
      state.how_saved[state.return_address_column] != at_offset || state.offsets[state.return_address_column] != -8 ||
      (state.how_saved[rbp] != 0 && state.how_saved[rbp] != at_offset)) {
    return {.known = true};
  }
  return {static_cast<std::int32_t>(state.cfa_offset),
          static_cast<std::int16_t>(state.how_saved[rbp] == at_offset ? state.offsets[rbp] : 0),
          state.cfa_register == rbp, true};
}

StackBounds this_stack() {
  if (stack_bounds.high != 0) return stack_bounds;
  pthread_attr_t attributes;
  void* low = nullptr;
  std::size_t size = 1;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
  }
  return stack_bounds = {reinterpret_cast<std::uint64_t>(low), reinterpret_cast<std::uint64_t>(low) + size};
}

ItemId module_path(const char* name) {
  static HashMap<ItemId, 1024> paths;
  auto& id = paths[mix(1, name) | 1];
  static std::array<char, PATH_MAX> path;
  if (id == 0) id = intern_text(realpath(name[0] == 0 ? "/proc/self/exe" : name, path.data()) ? path.data() : name);
  return id;
}

NativeFrame locate(std::uint64_t pc) {
  NativeFrame frame{.address = pc};
  const auto visit = [](dl_phdr_info* module, std::size_t, void* data) {
    auto& found = *static_cast<NativeFrame*>(data);
    for (int index = 0; index < module->dlpi_phnum; ++index) {
      const auto& segment = module->dlpi_phdr[index];
      if (segment.p_type != PT_LOAD || found.address - module->dlpi_addr - segment.p_vaddr >= segment.p_memsz) continue;
      found = {0, module_path(module->dlpi_name), found.address - module->dlpi_addr, module->dlpi_addr};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(visit, &frame);
  return frame;
}

}  // namespace

ItemId native_stack(Caller caller) {
  static std::array<std::uint64_t, most_native_frames> pcs;
  // A cached rule is stale if its library was replaced, so reads are kept within the stack. A fiber's stack has no
  // known bounds, and its rules are looked up afresh.
  const auto bounds = this_stack();
  const bool is_bounded = caller.stack_pointer >= bounds.low && caller.stack_pointer < bounds.high;
  std::size_t depth = 0;
  std::uint64_t hash = 0;
  while (depth < pcs.size() && caller.pc != 0) {
    pcs[depth++] = caller.pc;
    hash = mix(hash, caller.pc);
    auto& rule = unwind_rules[caller.pc];
    if (!rule.known || !is_bounded) rule = find_rule(caller.pc);
    const auto cfa = (rule.cfa_from_frame_pointer ? caller.frame_pointer : caller.stack_pointer) + rule.cfa_offset;
    if (rule.cfa_offset == 0 || cfa <= caller.stack_pointer || (is_bounded && cfa > bounds.high)) break;
    if (rule.saved_frame_pointer != 0) caller.frame_pointer = load<std::uint64_t>(cfa + rule.saved_frame_pointer);
    caller.pc = load<std::uint64_t>(cfa - 8);
    caller.stack_pointer = cfa;
  }
  if (const auto* const known = native_stacks.find(hash | 1)) return *known;
  ItemId id = 0;
  while (depth > 0) {
    auto frame = locate(pcs[--depth]);
    frame.caller = id;
    id = intern_item(ItemKind::native_frame, frame);
    if (id == 0) break;
  }
  return native_stacks[hash | 1] = id;
}

}  // namespace warpsight::agent
