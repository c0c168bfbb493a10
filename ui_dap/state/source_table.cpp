#include "ui_dap/state/source_table.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/source_names.hpp"

namespace warpsight::dap {

SourceTable::SourceTable(Session& session, bool is_here, std::vector<SourceMapping> mappings, const std::string& folder)
    : session_(session), is_here_(is_here), mappings_(std::move(mappings)), local_(local_machine(), mappings_) {
  (is_here ? session.sources() : local_).add_folder(folder);
}

Json SourceTable::describe(const std::string& compiled_name) {
  Json source{{"name", base_name(compiled_name)}, {"path", compiled_name}};
  const auto file = session_.sources().find(compiled_name);
  const auto local = is_here_ ? file : local_.find(compiled_name);
  // A local copy that differs would show the wrong lines.
  if (local && (!file || file == local || file->lines == local->lines)) {
    const auto path = std::filesystem::absolute(local->path).lexically_normal().string();
    by_path_[path] = compiled_name;
    source["path"] = path;
  } else if (file) {
    auto known = std::ranges::find(served_, compiled_name);
    if (known == served_.end()) known = served_.insert(known, compiled_name);
    source["sourceReference"] = known - served_.begin() + 1;
    source["origin"] = session_.machine()->is_local() ? "from the recording" : "from " + session_.machine()->name();
  } else {
    source["presentationHint"] = "deemphasize";
    source["origin"] = "not found: set sourceMap";
  }
  return source;
}

std::string SourceTable::compiled_name(const Arguments& source) {
  // An editor keeps breakpoints from session to session, so a served file's path counts for more than its number.
  const auto reference = source.integer("sourceReference").value_or(0);
  if (reference > 0 && source.find("path") != nullptr) return source.required_text("path");
  if (reference > std::ssize(served_)) fail("There is no source number {}.", reference);
  if (reference > 0) return served_[reference - 1];
  auto path = source.required_text("path");
  if (const auto known = by_path_.find(path); known != by_path_.end()) return known->second;
  if (auto name = compiled_name_of(session_, is_here_ ? session_.sources() : local_, path); name != path) return name;
  // The code may not be loaded yet.
  for (const auto& [from, to] : mappings_) {
    const auto inside = std::filesystem::path(path).lexically_relative(std::filesystem::absolute(to));
    if (!inside.empty() && *inside.begin() != "..") return from / inside;
  }
  return path;
}

std::string SourceTable::content(const Arguments& source) {
  const auto name = source.find("sourceReference") != nullptr && source.integer("sourceReference") > 0
                        ? compiled_name(source)
                        : source.required_text("path");
  const auto file = session_.sources().find(name);
  if (!file) fail("Can't find {}. Say where it is with 'sourceMap' in the launch configuration.", name);
  return join(file->lines, "\n") + "\n";
}

}  // namespace warpsight::dap
