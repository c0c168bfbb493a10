#pragma once

// Finds the functions that the job would have called if this library were not there.

#include <cstdint>

namespace warpsight::agent {

using Dlsym = void* (*)(void* handle, const char* name);

Dlsym find_system_dlsym();
inline void* system_dlsym(void* handle, const char* name) { return find_system_dlsym()(handle, name); }

bool is_in_this_library(const void* address);

constexpr bool is_of_driver(const char* name) { return name[0] == 'c' && name[1] == 'u' && name[2] < 'a'; }

// What `name` would have meant to the code at `caller`. Null if nothing in its scope defines it.
void* find_in_scope(const char* name, std::uint64_t caller);
// The same, or else any definition that is loaded, since a tail call hides the true caller.
void* find_original(const char* name, std::uint64_t caller);

// One of the driver's own, for the library's questions. Null if this driver is too old to have it.
void* find_in_driver(const char* name);

}  // namespace warpsight::agent
