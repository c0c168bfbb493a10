#include "agent/originals.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>

#include "agent/store.hpp"

// The linker defines these.
extern "C" const char library_start __asm__("__ehdr_start");
extern "C" const char library_code_end __asm__("__etext");

namespace warpsight::agent {
namespace {

// In that library and in those that it needs.
void* find_through(const char* library, const char* name) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  void* const found = handle != nullptr ? system_dlsym(handle, name) : nullptr;
  if (handle != nullptr) dlclose(handle);
  dlerror();
  return is_in_this_library(found) ? nullptr : found;
}

void* find_next(const char* name) {
  void* const found = system_dlsym(RTLD_NEXT, name);
  dlerror();
  return found;
}

}  // namespace

Dlsym find_system_dlsym() {
  static std::atomic<Dlsym> known;
  if (known == nullptr) known = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  return known;
}

bool is_in_this_library(const void* address) { return address >= &library_start && address < &library_code_end; }

void* find_in_scope(const char* name, std::uint64_t caller) {
  // A process may hold two versions of NVRTC or CUPTI, so the caller's own comes first. It has only one driver, and
  // what stands in front of that must keep its place.
  void* found = is_of_driver(name) ? find_next(name) : nullptr;
  Dl_info place{};
  if (found == nullptr && dladdr(as_pointer<void>(caller), &place) != 0) found = find_through(place.dli_fname, name);
  return found != nullptr ? found : find_next(name);
}

void* find_original(const char* name, std::uint64_t caller) {
  void* found = find_in_scope(name, caller);
  for (const auto* library = _r_debug.r_map; found == nullptr && library != nullptr; library = library->l_next) {
    found = find_through(library->l_name, name);
  }
  return found;
}

void* find_in_driver(const char* name) { return find_through("libcuda.so.1", name); }

}  // namespace warpsight::agent
