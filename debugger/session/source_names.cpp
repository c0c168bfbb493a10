#include "debugger/session/source_names.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight {

std::string compiled_name_of(Session& session, Sources& local, const std::string& path) {
  for (const auto& name : source_files(session)) {
    if (base_name(name) != base_name(path)) continue;
    const auto found = local.find(name);
    if (std::error_code unreadable; found && std::filesystem::equivalent(found->path, path, unreadable)) return name;
  }
  return path;
}

std::string location_of(const std::string& file, int line) {
  const bool needs_quotes = file.find_first_of(" \t,:") != std::string::npos;
  return fmt::format("{0}{1}{0}:{2}", needs_quotes ? "'" : "", file, line);
}

}  // namespace warpsight
