#include "debugger/remote/remote_files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::remote {
namespace {

// Only a bare ELF file is packed: anything else may be packed already.
constexpr const char* send_file = R"(
[ -e "$1" ] || { echo No such file or directory >&2; exit 1; }
[ -f "$1" ] || { echo Not a regular file >&2; exit 1; }
[ -r "$1" ] || { echo Permission denied >&2; exit 1; }
if [ "$2" = pack ] && command -v gzip >/dev/null; then
  case $(head -c 4 <"$1") in ?ELF) exec gzip -1 <"$1" ;; esac
fi
exec cat <"$1")";

constexpr const char* list_folder = R"(
[ -d "$1" ] || exit 100
cd -- "$1" && exec find . -type f -print0 -o -type l -print0)";
constexpr int not_a_folder = 100;

}  // namespace

LocalCopy::LocalCopy(Machine& machine, const std::string& path, bool may_pack) : path_(path) {
  if (machine.is_local()) return;
  const auto name = base_name(path);
  path_ = folder_.emplace() / (name.empty() || name.starts_with('.') ? "file" : name);
  const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) fail_with_errno(path_.string());

  std::string complaint;
  std::exception_ptr write_failure;
  std::unique_ptr<Process> sender;
  const auto keep = [&](std::string_view bytes) {
    try {
      if (!write_failure) write_all(file.get(), bytes, path_.string());
    } catch (const Error&) {
      write_failure = std::current_exception();
      sender->signal(SIGKILL);
    }
  };
  sender = machine.start({.arguments = {"sh", "-c", send_file, "sh", path, may_pack ? "pack" : "plain"}},
                         {.output = keep, .errors = [&](std::string_view bytes) { complaint += bytes; }});
  const auto status = sender->exited().get();
  if (write_failure) std::rethrow_exception(write_failure);
  if (!status.success()) fail("Can't read {} on {}: {}", path, machine.name(), trim(complaint));
}

std::optional<std::vector<std::string>> files_under(Machine& machine, const std::string& path) {
  const auto listing = machine.run({.arguments = {"sh", "-c", list_folder, "sh", path}});
  if (listing.status.code == not_a_folder) return std::nullopt;
  if (!listing.status.success() && listing.output.empty()) {
    fail("Can't list {} on {}: {}", path, machine.name(), trim(listing.errors));
  }
  std::vector<std::string> files;
  for (const auto entry : split(listing.output, '\0')) {
    if (entry.starts_with("./")) files.push_back(Path(path) / entry.substr(2));
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace warpsight::remote
