#pragma once

// What the library knows of the process that it is in. callbacks.cpp fills it, and service.cpp answers from it.

#include <dlfcn.h>
#include <sanitizer.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "shared_state.hpp"

namespace warpsight::tool {

struct Module {
  CUmodule handle = nullptr;
  CUcontext context = nullptr;
  std::string cubin;
  unsigned number = 0;
  bool is_saved = false;
};

struct Kernel {
  std::shared_ptr<Module> module;
  std::string name;
  std::uint64_t pc = 0;
  std::uint64_t size = 0;
  std::uint64_t launches = 0;
  std::uint64_t runs = 0;  // In graphs too.
};

struct Launch {
  std::uint32_t serial = 0;  // Counts every kernel, copy and memset, and so orders them.
  std::uint64_t number = 0;  // As the user counts launches: a graph's replay is one.
  std::uint64_t kernel_number = 0;
  std::uint64_t run = 0;
  std::uint32_t node = 0;  // Among the kernels of a graph, from 1.
  std::shared_ptr<Kernel> kernel;
  std::array<std::uint32_t, 3> blocks{}, threads{}, cluster{};
};

struct Context {
  DeviceState* state = nullptr;
  volatile Mailbox* mailbox = nullptr;
  bool is_cleared = false;
  std::uint64_t free_code = 0;  // Room for filters.
  std::uint64_t end_of_code = 0;
};

// A copy or a memset to GPU memory.
struct Transfer {
  enum class Kind : std::uint8_t { host_copy, device_copy, memset };

  Kind kind = Kind::host_copy;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint32_t serial = 0;
  std::uint64_t after_launch = 0;
  std::uint64_t source = 0;  // A device copy's address, or a memset's word.
  // Of a host copy: the words that may hold an infinity or a NaN, by their offsets.
  std::map<std::uint64_t, std::uint32_t> words;
};

struct Allocation {
  std::uint64_t size = 0;
  bool host_can_write = false;
};

constexpr std::size_t kept_launches = 1 << 16;

struct JobState {
  std::string folder;
  void* sanitizer = nullptr;  // NVIDIA's library.
  FILE* requests = nullptr;
  FILE* replies = nullptr;

  // Guards what follows. It is never held while the driver may wait for the GPU, which may be waiting for us.
  std::mutex mutex;
  std::map<CUcontext, Context> contexts;
  std::map<CUmodule, std::shared_ptr<Module>> modules;
  std::map<CUfunction, std::shared_ptr<Kernel>> kernels;
  std::map<std::uint64_t, Allocation> allocations;
  std::vector<Launch> launches{kept_launches};  // By serial number.
  std::deque<Transfer> transfers;
  std::uint32_t serial = 0;
  std::uint64_t launch_count = 0;
  unsigned module_count = 0;
  unsigned generation = 0;
};

// It is never destroyed, since callbacks and the service thread outlive static destructors.
JobState& job();

using Lock = std::lock_guard<std::mutex>;

// Opens the pipes and starts the service thread. False if warpsight is no longer there.
bool start_service();
void send_error(const std::string& text);
// Tells warpsight of a failure.
bool succeeded(SanitizerResult result, const char* call);

}  // namespace warpsight::tool

// The toolkit's library is loaded by its path, so its functions are found by name.
#define SANITIZER(function)                                                                               \
  [] {                                                                                                    \
    static const auto found = reinterpret_cast<decltype(&(function))>(dlsym(job().sanitizer, #function)); \
    return found;                                                                                         \
  }()
#define CHECKED(function, ...) succeeded(SANITIZER(function)(__VA_ARGS__), #function)
