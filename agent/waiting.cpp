// Makes the process wait at a GPU exception, and tells warpsight when it does.
//
// The driver turns off both dumps and waiting if it is asked for both. So the job's environment asks for dumps, and
// here only the driver is shown otherwise. A child process that has lost this library then gets a dump, where it would
// else wait with nobody knowing.

#include <dlfcn.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "agent/originals.hpp"
#include "agent/store.hpp"

namespace warpsight::agent {
namespace {

using Getenv = char* (*)(const char*);

// An allocator reads its settings before any constructor has run, when dlsym() can't be called.
Getenv next_getenv = secure_getenv;

[[gnu::constructor]] void find_next_getenv() {
  if (void* const found = system_dlsym(RTLD_NEXT, "getenv")) next_getenv = reinterpret_cast<Getenv>(found);
}

bool is_on(const char* variable) {
  const char* const value = next_getenv(variable);
  return value != nullptr && value[0] == '1';
}

// libcuda.so and libcudadebugger.so both read the variables.
bool is_code_of_driver(const void* address) {
  Dl_info place{};
  if (dladdr(address, &place) == 0 || place.dli_fname == nullptr) return false;
  return std::strstr(place.dli_fname, "libcuda.so") != nullptr ||
         std::strstr(place.dli_fname, "libcudadebugger.so") != nullptr;
}

// A job that wants dumps on request keeps them, and so goes without waiting.
bool catches_live() {
  return is_on("WARPSIGHT_CATCH") && !is_on("CUDA_ENABLE_USER_TRIGGERED_COREDUMP") && open_history();
}

char* variable_as_shown(const char* name, const void* caller) {
  const bool is_waiting = std::strcmp(name, "CUDA_DEVICE_WAITS_ON_EXCEPTION") == 0;
  // Merely naming a dump's file or flags counts as asking for dumps.
  const bool is_dumping = std::strncmp(name, "CUDA_", 5) == 0 && std::strstr(name, "COREDUMP") != nullptr;
  if (!(is_waiting || is_dumping) || !is_code_of_driver(caller) || !catches_live()) return next_getenv(name);
  static char on[] = "1";  // NOLINT(modernize-avoid-c-arrays): getenv() returns a pointer to what isn't const.
  return is_waiting ? on : nullptr;
}

// The driver's only sign that it waits is this line on standard error. Its advice to attach a debugger is left out.
bool takes_notice(const std::FILE* stream, const char* format) {
  if (stream != stderr || std::strstr(format, "CUDA_DEVICE_WAITS_ON_EXCEPTION is set") == nullptr || !catches_live()) {
    return false;
  }
  publish(history().header.waits_at_exception, 1U);
  return true;
}

}  // namespace
}  // namespace warpsight::agent

// The labels give these the C library's names, whatever its headers have declared under them.
extern "C" {

[[gnu::visibility("default")]] char* warpsight_getenv(const char* name) __asm__("getenv");
[[gnu::visibility("default")]] int warpsight_fprintf(std::FILE* stream, const char* format, ...) __asm__("fprintf");

char* warpsight_getenv(const char* name) {
  return warpsight::agent::variable_as_shown(name, __builtin_return_address(0));
}

int warpsight_fprintf(std::FILE* stream, const char* format, ...) {
  if (warpsight::agent::takes_notice(stream, format)) return 0;
  std::va_list arguments;
  va_start(arguments, format);
  const int written = std::vfprintf(stream, format, arguments);
  va_end(arguments);
  return written;
}
}
