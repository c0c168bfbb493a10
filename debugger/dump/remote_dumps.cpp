#include "debugger/dump/remote_dumps.hpp"

#include <array>
#include <map>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/dump/unpack.hpp"
#include "debugger/machine/fetch.hpp"

namespace warpsight::remote {
namespace {

constexpr std::size_t header_size = 64;
// zstd gives nothing before it has a whole block, of up to 128 KiB.
constexpr std::size_t packed_header_size = 132 << 10;
constexpr std::size_t files_asked_at_once = 32;
constexpr std::size_t max_files_in_folder = 100'000;

// Enough for is_dump().
std::string start_of(Machine& machine, const std::string& path) {
  const auto start = machine.read_file(path, header_size).value_or("");
  return dump::packing_of(start) == dump::Packing::none ? start
                                                        : machine.read_file(path, packed_header_size).value_or("");
}

std::string renamed(std::string message, const std::string& copy, const std::string& original) {
  return message.starts_with(copy) ? message.replace(0, copy.size(), original) : message;
}

// find reports a circle of links as an error, and goes on. The links themselves are those that lead nowhere.
constexpr const char* listing_script =
    R"([ -d "$1" ] || exit 100; CDPATH= cd -- "$1" && LC_ALL=C exec find -L . -type f -print0 -o -type l -print0)";
// Prints the real path of the folder, and of each file that its input names.
constexpr const char* resolving_script =
    R"sh(CDPATH= cd -- "$1" &&
    xargs -0 sh -c 'for file in . "$@"; do printf "%s\0%s\0" "$file" "$(readlink -f -- "$file")"; done' sh)sh";

// The paths are relative to the folder. Empty if it is no folder.
std::optional<std::vector<std::string>> files_under(Machine& machine, const std::string& folder, FoundDumps& found) {
  constexpr int not_a_folder = 100;
  const auto listing = machine.run({{"sh", "-c", listing_script, "sh", folder}});
  if (listing.status.code == not_a_folder) return std::nullopt;
  for (const auto complaint : split_lines(listing.errors)) {
    if (contains(complaint, "File system loop") || contains(complaint, "levels of symbolic links")) continue;
    if (!listing.status.success()) found.problems.emplace_back(folder, fmt::format("{}: {}", folder, complaint));
  }
  std::vector<std::string> files;
  for (const auto entry : split(listing.output, '\0')) {
    // These become local paths, and the far side is not trusted with those.
    const bool stays_inside = entry.starts_with("./") && !contains(entry, "//") && !contains(entry, "/../");
    if (stays_inside) files.emplace_back(entry.substr(2));
  }
  if (files.size() > max_files_in_folder)
    fail("{}: it holds over {} files. Name a smaller folder.", folder, with_commas(max_files_in_folder));
  return files;
}

// Of several paths to one file, this keeps the one without links, or else the first.
void drop_aliases(Machine& machine, const std::string& folder, std::vector<Path>& files) {
  std::string names;
  for (const auto& file : files) names += file.string() + '\0';
  const auto answer = machine.run({{"sh", "-c", resolving_script, "sh", folder}}, names).output;
  const auto fields = split(answer, '\0');
  std::map<Path, Path> real_paths;
  for (std::size_t at = 0; at + 1 < fields.size(); at += 2) real_paths[fields[at]] = fields[at + 1];
  std::map<Path, Path> chosen;
  for (const auto& file : files) {
    const auto& real = real_paths[file];
    if (!chosen.contains(real) || real == real_paths["."] / file) chosen[real] = file;
  }
  std::erase_if(files, [&](const Path& file) { return !real_paths[file].empty() && chosen[real_paths[file]] != file; });
}

}  // namespace

bool is_dump_on(Machine& machine, const std::string& path) {
  if (machine.is_local()) return is_dump(path);
  const TemporaryFolder folder;
  write_file_atomically(folder / "start", start_of(machine, path));
  return is_dump(folder / "start");
}

// The rules for what is a dump are applied to a mirror of the folder that holds only the start of each file.
FoundDumps find_dumps_on(Machine& machine, const std::string& path) {
  if (machine.is_local()) {
    std::error_code unreadable;
    return std::filesystem::is_directory(path, unreadable) ? find_dumps(path) : FoundDumps{{path}};
  }
  FoundDumps found;
  const auto files = files_under(machine, path, found);
  if (!files) return {{path}};
  const TemporaryFolder mirror;
  for (std::span rest(*files); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), files_asked_at_once));
    rest = rest.subspan(batch.size());
    Tasks tasks;
    std::vector<Future<std::string>> starts;
    for (const auto& file : batch) starts.push_back(tasks.spawn([&] { return start_of(machine, Path(path) / file); }));
    for (std::size_t index = 0; index < batch.size(); ++index) {
      create_directories((mirror / batch[index]).parent_path());
      write_file_atomically(mirror / batch[index], starts[index].get());
    }
  }
  const auto mirrored = find_dumps(mirror.path());
  for (const auto& dump : mirrored.dumps) found.dumps.push_back(dump.lexically_relative(mirror.path()));
  drop_aliases(machine, path, found.dumps);
  for (auto& dump : found.dumps) dump = path / dump;
  for (const auto& problem : mirrored.problems)
    found.problems.emplace_back(path, renamed(problem.second, mirror.path(), path));
  return found;
}

std::unique_ptr<Snapshot> open_dump_on(Machine& machine, const std::string& path, IfTruncated truncated) {
  if (machine.is_local()) return open_dump(path, truncated);
  const auto start = machine.read_file(path, header_size);
  if (!start) fail("{}: there is no such file on {}, or it can't be read.", path, machine.name());
  // The snapshot keeps the file open, so the folder can go.
  const TemporaryFolder folder;
  const auto copy = folder / "gpu.core";
  const bool packed = dump::packing_of(*start) != dump::Packing::none;
  write_file_atomically(copy, *start);
  // A foreign file is refused by its start, however much follows.
  if (packed || is_dump(copy)) fetch_file(machine, path, copy, packed ? Transfer::plain : Transfer::packed);
  try {
    return open_dump(copy, truncated);
  } catch (const Error& error) {
    throw Error(renamed(error.what(), copy, path));
  }
}

RemoteDump::RemoteDump(Machine& machine, const std::string& path)
    : snapshot_(open_dump_on(machine, path)), path_(path) {
  const auto packing = dump::packing_of(machine.read_file(path, header_size).value_or(""));
  if (packing == dump::Packing::none) return;
  const auto* const tool = packing == dump::Packing::gzip ? "gzip" : packing == dump::Packing::xz ? "xz" : "zstd";
  if (!machine.find_tool(tool)) {
    fail("{}: cuda-gdb needs it unpacked, and {} has no {}. Install that, or use 'warpsight explain'.", path,
         machine.name(), tool);
  }
  scratch_ = machine.make_scratch();
  path_ = scratch_->path() + "/gpu.core";
  const auto unpacked = machine.run(
      {{"sh", "-c", R"(umask 077; exec "$1" -dc <"$2" >"$3")", "sh", machine.require_tool(tool), path, path_}});
  if (!unpacked.status.success())
    fail("{}: it can't be unpacked on {}: {}", path, machine.name(), trim(unpacked.errors));
}

}  // namespace warpsight::remote
