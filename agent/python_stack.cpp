#include "agent/python_stack.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cstdlib>

#include "agent/frameworks.hpp"
#include "agent/hash_map.hpp"
#include "agent/originals.hpp"
#include "agent/store.hpp"

namespace warpsight::agent {
namespace {

constexpr std::size_t most_python_frames = 200;

struct Interpreter {
  const PythonLayout* layout;
  std::uint64_t (*thread_state)();
  int (*is_initialized)();
  int (*line_of)(std::uint64_t code, int offset);
  std::uint64_t loop_start;
  std::uint64_t loop_bytes;
};

struct KnownStack {
  ItemId id;
  std::uint64_t outside_frameworks;
};

std::atomic<bool> looked_for_python;
Interpreter interpreter;
HashMap<KnownStack, 65536> python_stacks;
std::uint64_t main_thread_state;
bool has_other_launchers;  // Whether another thread has launched from the user's Python code.

template <class Function>
bool find_function(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(system_dlsym(RTLD_DEFAULT, name));
  return function != nullptr;
}

Interpreter look_for_interpreter() {
  Interpreter found{};
  const char* (*get_version)() = nullptr;
  if (!find_function(get_version, "Py_GetVersion")) {
    dlerror();
    return {};
  }
  const char* const version = get_version();
  if (std::strncmp(version, "3.", 2) != 0 || std::strstr(version, "free-threading") != nullptr) return {};
  const auto minor_version = std::strtol(version + 2, nullptr, 10);
  const auto layout = std::ranges::find(python_layouts, minor_version, &PythonLayout::minor_version);
  if (layout == python_layouts.end() || !find_function(found.thread_state, "PyGILState_GetThisThreadState") ||
      !find_function(found.is_initialized, "Py_IsInitialized") || !find_function(found.line_of, "PyCode_Addr2Line")) {
    return {};
  }
  found.layout = &*layout;
  Dl_info place{};
  void* symbol = nullptr;
  void* const loop = system_dlsym(RTLD_DEFAULT, "_PyEval_EvalFrameDefault");
  if (dladdr1(loop, &place, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr) {
    found.loop_start = reinterpret_cast<std::uint64_t>(loop);
    found.loop_bytes = static_cast<const Elf64_Sym*>(symbol)->st_size;
  }
  return found;
}

int instruction_offset(const PythonLayout& layout, std::uint64_t frame, std::uint64_t code) {
  if (layout.bytecode != 0) {
    return static_cast<int>(load<std::uint64_t>(frame + layout.instruction) - code - layout.bytecode);
  }
  return load<int>(frame + layout.instruction) * (layout.minor_version == 10 ? 2 : 1);
}

KnownStack intern_frames(std::span<const LiveFrame> frames, ItemId caller) {
  const auto& layout = *interpreter.layout;
  KnownStack stack{caller};
  for (auto index = frames.size(); index-- > 0;) {
    const auto& live = frames[index];
    PythonFrame frame{stack.id, intern_text(python_text(load<std::uint64_t>(live.code + layout.file)))};
    frame.function = intern_text(function_name(live));
    frame.line = interpreter.line_of(live.code, live.offset);
    if (frame.file == 0 || frame.function == 0) return {};
    if (index < 64 && !is_python_framework(bytes_of(frame.file), bytes_of(frame.function)))
      stack.outside_frameworks |= std::uint64_t{1} << index;
    stack.id = intern_item(ItemKind::python_frame, frame);
    if (stack.id == 0) return {};
  }
  return stack;
}

std::uint64_t innermost_frame(std::uint64_t state) {
  const auto& layout = *interpreter.layout;
  const auto frame = state == 0 ? 0 : load<std::uint64_t>(state + layout.current_frame);
  return frame != 0 && layout.through_c_frame >= 0 ? load<std::uint64_t>(frame + layout.through_c_frame) : frame;
}

// `caller` is the stack that this one goes on from.
PythonStack stack_of(std::uint64_t state, ItemId caller) {
  static std::array<LiveFrame, most_python_frames> frames;
  const auto& layout = *interpreter.layout;
  std::size_t depth = 0;
  std::uint64_t hash = caller;
  for (auto frame = innermost_frame(state); frame != 0 && depth < frames.size();
       frame = load<std::uint64_t>(frame + layout.caller)) {
    if (layout.owner >= 0 && load<char>(frame + layout.owner) >= first_foreign_owner) continue;
    const auto code = load<std::uint64_t>(frame + layout.code) & ~reference_tag_bits;
    const auto offset = instruction_offset(layout, frame, code);
    frames[depth++] = {frame, code, offset};
    // A new code object may get the address of an old one, so its file, name and line count too.
    const auto file = load<std::uint64_t>(code + layout.file);
    const auto name = load<std::uint64_t>(code + layout.function);
    const std::uint64_t first_line = load<std::uint32_t>(code + layout.first_line);
    hash = mix(hash, mix(code ^ static_cast<std::uint64_t>(offset) << 47, name ^ first_line << 47) ^
                         (file + load<std::uint64_t>(file + string_hash)));
  }
  if (depth == 0) return {caller};
  const std::span<const LiveFrame> live(frames.data(), depth);
  const auto* known = python_stacks.find(hash | 1);
  if (known == nullptr) known = &(python_stacks[hash | 1] = intern_frames(live, caller));
  return {known->id, live, known->outside_frameworks};
}

bool is_autograd_thread() {
  static thread_local std::array<char, 16> name;
  if (name[0] == 0 && (prctl(PR_GET_NAME, name.data()) != 0 || name[0] == 0)) name[0] = '?';
  return std::string_view(name.data(), name.size()).starts_with("pt_autograd");
}

// PyTorch runs a backward pass on a thread of its own, while the thread that asked for it waits. If only the main
// thread has ever launched from Python, that is the one, and its frames hold still.
ItemId stack_of_backward_call() {
  const auto frame = has_other_launchers ? 0 : innermost_frame(main_thread_state);
  if (frame == 0) return 0;
  const auto code = load<std::uint64_t>(frame + interpreter.layout->code) & ~reference_tag_bits;
  const auto function = python_text(load<std::uint64_t>(code + interpreter.layout->function));
  return function.ends_with("backward") || function == "grad" ? stack_of(main_thread_state, 0).id : 0;
}

}  // namespace

void find_python() {
  if (looked_for_python) return;
  const auto found = look_for_interpreter();
  const Lock lock;
  if (!looked_for_python) interpreter = found;
  looked_for_python = true;
}

const PythonLayout* python_layout() { return interpreter.layout; }

bool is_in_interpreter_loop(std::uint64_t pc) { return pc - interpreter.loop_start < interpreter.loop_bytes; }

PythonStack python_stack(Purpose purpose) {
  // Once Python has begun to shut down, the states of other threads are freed.
  if (interpreter.layout == nullptr || interpreter.is_initialized() == 0) return {};
  const auto state = interpreter.thread_state();
  if (is_autograd_thread()) return stack_of(state, purpose == Purpose::free ? 0 : stack_of_backward_call());
  const auto stack = stack_of(state, 0);
  if (purpose == Purpose::launch && stack.outside_frameworks != 0) {
    if (this_thread() == history().header.process) {
      main_thread_state = state;
    } else {
      has_other_launchers = true;
    }
  }
  return stack;
}

std::string_view python_text(std::uint64_t string) {
  constexpr unsigned compact = 0x20;
  constexpr unsigned ascii = 0x40;
  const auto& layout = *interpreter.layout;
  const unsigned flags = load<std::uint8_t>(string + string_flags);
  const auto length = load<std::uint64_t>(string + object_length);
  if ((flags & compact) == 0) return "";
  if ((flags & ascii) != 0) return {as_pointer<const char>(string + layout.ascii_text), length};
  static std::array<char, 65536> utf8;
  const auto width = std::min(flags >> 2 & 7, 4U);
  std::size_t size = 0;
  for (std::uint64_t index = 0; index < length && size + 4 <= utf8.size(); ++index) {
    char32_t letter = 0;
    std::memcpy(&letter, as_pointer<const char>(string + layout.other_text + index * width), width);
    encode_utf8(letter, [&](char byte) { utf8[size++] = byte; });
  }
  return {utf8.data(), size};
}

std::string_view type_name(std::uint64_t object) {
  return load<const char*>(load<std::uint64_t>(object + object_type) + 24);
}

std::string_view function_name(const LiveFrame& frame) {
  return python_text(load<std::uint64_t>(frame.code + interpreter.layout->function));
}

std::uint64_t local_named(const LiveFrame& frame, std::string_view name) {
  for (std::uint64_t index = 0, count = local_count(frame); index < count; ++index) {
    if (python_text(local_name(frame, index)) == name) return local_value(frame, index);
  }
  return 0;
}

std::uint64_t local_count(const LiveFrame& frame) {
  return load<std::uint64_t>(load<std::uint64_t>(frame.code + interpreter.layout->local_names) + object_length);
}

std::uint64_t local_name(const LiveFrame& frame, std::uint64_t index) {
  const auto& layout = *interpreter.layout;
  return load<std::uint64_t>(load<std::uint64_t>(frame.code + layout.local_names) + layout.items + 8 * index);
}

std::uint64_t local_value(const LiveFrame& frame, std::uint64_t index) {
  const auto reference = load<std::uint64_t>(frame.frame + interpreter.layout->locals + 8 * index);
  return (reference & reference_tag_bits) == reference_tag_bits ? 0 : reference & ~reference_tag_bits;
}

}  // namespace warpsight::agent
