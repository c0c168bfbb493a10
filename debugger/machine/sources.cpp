#include "debugger/machine/sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "debugger/model/frame.hpp"

namespace warpsight {
namespace {

// A dump can name any file as its source, so there is a limit, far above that of generated code.
constexpr std::size_t max_source_size = 256 << 20;

std::optional<std::string> apply(const SourceMapping& mapping, const std::string& name) {
  std::string_view from = mapping.from;
  while (from.ends_with('/')) from.remove_suffix(1);
  const bool matches = name.starts_with(from) && (name.size() == from.size() || name[from.size()] == '/');
  return matches ? std::optional(mapping.to + name.substr(from.size())) : std::nullopt;
}

SourceFile source_file(const std::string& path, std::string_view bytes) {
  const auto text = decode_text_file(bytes);
  auto lines = split_lines(text);
  const bool is_whole = bytes.size() < max_source_size;
  if (!is_whole && !lines.empty()) lines.pop_back();
  return {path, {lines.begin(), lines.end()}, is_whole};
}

}  // namespace

Sources::Sources(std::shared_ptr<Machine> machine, std::vector<SourceMapping> mappings)
    : machine_(std::move(machine)), mappings_(std::move(mappings)) {}

void Sources::add_folder(std::string folder) {
  if (folder.empty() || (!folders_.empty() && folders_.front() == folder)) return;
  std::erase(folders_, folder);
  folders_.insert(folders_.begin(), std::move(folder));
  forget();
}

void Sources::add_mapping(SourceMapping mapping) {
  mappings_.push_back(std::move(mapping));
  forget();
}

void Sources::add_text(const std::string& name, std::string_view text) {
  texts_[name] = std::make_shared<SourceFile>(source_file(name, text));
}

std::vector<std::string> Sources::candidates(const std::string& name) const {
  std::vector<std::string> paths;
  for (const auto& mapping : mappings_) {
    if (auto mapped = apply(mapping, name)) paths.push_back(*mapped);
  }
  paths.push_back(name);
  for (std::size_t start = name.find_first_not_of('/'); start < name.size();) {
    const auto tail = name.substr(start);
    for (const auto& folder : folders_) paths.push_back(fmt::format("{}/{}", folder, tail));
    if (start > 0) paths.push_back(tail);
    start = name.find_first_not_of('/', name.find('/', start));
  }
  return paths;
}

std::shared_ptr<const SourceFile> Sources::find(const std::string& name) {
  if (name.empty()) return nullptr;
  for (const auto& [compiled_as, file] : texts_) {
    if (same_file(name, compiled_as)) return file;
  }
  if (const auto known = files_.find(name); known != files_.end()) return known->second;
  const auto search = [&](Machine& machine) -> std::shared_ptr<const SourceFile> {
    // Across a link all are asked for at once, to cost one round trip.
    const auto paths = candidates(name);
    Tasks tasks;
    std::vector<Future<std::optional<std::string>>> texts;
    const auto ask_next = [&] {
      texts.push_back(
          tasks.spawn([&, path = paths[texts.size()]] { return machine.read_file(path, max_source_size); }));
    };
    while (!machine.is_local() && texts.size() < paths.size()) ask_next();
    for (std::size_t index = 0; index < paths.size(); ++index) {
      if (index == texts.size()) ask_next();
      if (const auto& bytes = texts[index].get())
        return std::make_shared<SourceFile>(source_file(paths[index], *bytes));
    }
    return nullptr;
  };
  auto file = search(*machine_);
  if (!file && !machine_->is_local()) file = search(*local_machine());
  return files_[name] = file;
}

std::optional<std::string> Sources::line(const std::string& name, int number) {
  if (const auto added = added_lines_.find({name, number}); added != added_lines_.end()) return added->second;
  const auto file = find(name);
  if (!file || number < 1 || static_cast<std::size_t>(number) > file->lines.size()) return std::nullopt;
  return lines_read_[{name, number}] = file->lines[number - 1];
}

void Sources::add_lines(const std::vector<SourceLine>& lines) {
  for (const auto& [file, number, text] : lines) added_lines_[{file, number}] = text;
}

std::vector<SourceLine> Sources::lines_read() const {
  std::vector<SourceLine> lines;
  lines.reserve(lines_read_.size());
  for (const auto& [where, text] : lines_read_) lines.push_back({where.first, where.second, text});
  return lines;
}

std::string missing_line_message(const SourceFile& file, int number) {
  if (!file.is_whole) {
    return fmt::format("Line {} of {} can't be shown: only the first {} of a source file are read, which hold {}.",
                       number, file.path, byte_size(max_source_size), counted(file.lines.size(), "line"));
  }
  return fmt::format("Line {} is past the end: {} has {}.", number, base_name(file.path),
                     counted(file.lines.size(), "line"));
}

std::string missing_source_message(const std::string& name) {
  const auto slash = name.rfind('/');
  return fmt::format(
      "Can't find {}, or may not read it. Copy it to the working folder, or say where it is with --source-map "
      "{}=FOLDER.",
      name, slash == std::string::npos || slash == 0 ? "FROM" : name.substr(0, slash));
}

}  // namespace warpsight
