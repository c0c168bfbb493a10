#pragma once

#include <string>

#include "debugger/session/session.hpp"

namespace warpsight {

// The name that the compiler recorded for a file that an editor has at `path`, which differs if the program was built
// elsewhere. `local` finds files as the editor's machine has them. Returns `path` if the program has no such file.
std::string compiled_name_of(Session& session, Sources& local, const std::string& path);

// A source line as `break` and `advance` take it, in quotes if need be.
std::string location_of(const std::string& file, int line);

}  // namespace warpsight
