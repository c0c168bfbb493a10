// A job reaches the driver in three ways: by linking to it, by dlsym(), and by cuGetProcAddress(). The library exports
// a function for the first, and hands out a spare entry point for each function that is looked up.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>

#include "agent/handlers.hpp"
#include "agent/originals.hpp"
#include "agent/store.hpp"

// Each entry point puts its number in %r11 and jumps to warpsight_entry, which lays out an EntryFrame.
// dlsym() tells who called it by its return address, so ours leaves no frame of its own.
// clang-format off
__asm__(R"(
  .pushsection .text
  .set warpsight_number, 0
  .macro warpsight_entry_point
    .balign 16
    movl $warpsight_number, %r11d
    jmp warpsight_entry
    .set warpsight_number, warpsight_number + 1
  .endm
  .macro warpsight_export symbol
    .balign 16
    .globl \symbol
    .type \symbol, @function
    \symbol: warpsight_entry_point
    .size \symbol, . - \symbol
  .endm
  .balign 16
  .cfi_startproc
warpsight_entry_points:
)"
#define HOOK(symbol, handler, stream) "warpsight_export " #symbol "\n"
#include "agent/hooks.def"
R"(
  .rept 512
    warpsight_entry_point
  .endr
  .type warpsight_entry, @function
warpsight_entry:
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  push %r9; push %r8; push %rcx; push %rdx; push %rsi; push %rdi
  mov %r11d, %edi
  mov %rsp, %rsi
  call warpsight_dispatch
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size warpsight_entry, . - warpsight_entry

  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  push %rdi; push %rsi; push %rsi
  .cfi_def_cfa_offset 32
  mov 24(%rsp), %rdx
  call warpsight_choose_dlsym
  pop %rsi; pop %rsi; pop %rdi
  .cfi_def_cfa_offset 8
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
// clang-format on

extern "C" [[gnu::visibility("hidden")]] char warpsight_entry_points[];

namespace warpsight::agent {
namespace {

constexpr auto hooks = std::to_array<Hook>({
#define HOOK(symbol, handler, stream) {#symbol, handler, stream},
#include "agent/hooks.def"
});

constexpr std::size_t spare_entry_points = 512;
constexpr std::size_t entry_point_bytes = 16;

struct Binding {
  const Hook* hook;
  void* original;
};

std::array<std::atomic<void*>, hooks.size()> exported_originals;
std::array<Binding, spare_entry_points> bindings;
thread_local bool is_in_driver;

// Sanitizers call dlsym() while they start, and before that is over no function of libc may be used.
const Hook* hook_named(const char* name) {
  if (name == nullptr) return nullptr;
  for (const auto& hook : hooks) {
    std::size_t at = 0;
    while (name[at] != 0 && name[at] == hook.symbol[at]) ++at;
    if (name[at] == hook.symbol[at]) return &hook;
  }
  return nullptr;
}

void* stand_in_for(const Hook& hook, void* original) {
  if (original == nullptr || is_in_this_library(original)) return original;
  const Lock lock;
  auto* const binding = std::ranges::find_if(bindings, [&](const Binding& each) {
    return each.hook == nullptr || (each.hook == &hook && each.original == original);
  });
  if (binding == bindings.end()) return original;
  *binding = {&hook, original};
  return warpsight_entry_points + (hooks.size() + (binding - bindings.begin())) * entry_point_bytes;
}

void* dlsym_in_library(void* handle, const char* name) {
  return stand_in_for(*hook_named(name), system_dlsym(handle, name));
}

// A search of the whole process finds this library's function, which must not make the original seem to be there.
void* dlsym_of_missing(void* /*handle*/, const char* name) { return system_dlsym(RTLD_NEXT, name); }

void* original_of_export(std::size_t number, Word caller) {
  const auto& hook = hooks[number];
  void* original = exported_originals[number].load(std::memory_order_relaxed);
  if (original != nullptr) return original;
  original = find_original(hook.symbol, caller);
  if (original == nullptr) {
    dprintf(STDERR_FILENO, "symbol lookup error: undefined symbol: %s\n", hook.symbol);
    _exit(127);  // As the dynamic loader would have.
  }
  if (is_of_driver(hook.symbol) || hook.handle == on_torch_block) exported_originals[number] = original;
  return original;
}

}  // namespace

// The driver returns the version of the function that suits the caller. The versions of a function differ in nothing
// that its handler reads, but for those from before CUDA 3.2, which had 32-bit addresses.
int on_get_proc_address(Intercepted& call) {
  constexpr Word per_thread_default_stream = 2;
  constexpr int first_version_with_wide_addresses = 3020;
  const int result = call.pass_on();
  if (result != success || call[0] == 0 || call[1] == 0) return result;
  const std::string_view name = as_pointer<const char>(call[0]);
  const bool wants_per_thread = (call[3] & per_thread_default_stream) != 0;
  const Hook* chosen = nullptr;
  for (const auto& hook : hooks) {
    const Intercepted candidate{hook, nullptr, call.frame};
    if (candidate.name() != name || (candidate.is_per_thread() && !wants_per_thread)) continue;
    if (chosen == nullptr || candidate.is_per_thread()) chosen = &hook;
  }
  if (chosen == nullptr) return result;
  const bool has_older_version = std::string_view(chosen->symbol).find("_v2") != std::string_view::npos;
  if (has_older_version && static_cast<int>(call[2]) < first_version_with_wide_addresses) return result;
  auto& function = *as_pointer<void*>(call[1]);
  function = stand_in_for(*chosen, function);
  return result;
}

extern "C" [[gnu::used]] Dlsym warpsight_choose_dlsym(void* handle, const char* name, Word caller) {
  if (hook_named(name) == nullptr) return find_system_dlsym();
  const bool is_relative = handle == RTLD_DEFAULT || handle == RTLD_NEXT;
  const bool may_find_ours = is_relative || is_in_this_library(system_dlsym(handle, name));
  if (!may_find_ours) return dlsym_in_library;
  return find_in_scope(name, caller) != nullptr ? find_system_dlsym() : dlsym_of_missing;
}

extern "C" [[gnu::used]] int warpsight_dispatch(std::uint32_t number, const EntryFrame& frame) {
  const int error = errno;
  const auto binding = number < hooks.size() ? Binding{&hooks[number], original_of_export(number, frame.return_address)}
                                             : bindings[number - hooks.size()];
  Intercepted call{*binding.hook, binding.original, frame};
  // Another preloaded library may pass a call on through a second entry point.
  const bool is_recorded = !is_in_driver && call.hook.handle != on_get_proc_address && open_history();
  if (is_recorded) find_python();
  errno = error;
  if (call.hook.handle == on_get_proc_address) return on_get_proc_address(call);
  if (!is_recorded) return call.pass_on();
  is_in_driver = is_of_driver(call.hook.symbol);
  const int result = call.hook.handle(call);
  is_in_driver = false;
  return result;
}

}  // namespace warpsight::agent
