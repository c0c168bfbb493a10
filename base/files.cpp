#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

Path xdg_folder(const char* variable, const char* under_home) {
  const char* const chosen = std::getenv(variable);
  const char* const home = std::getenv("HOME");
  const bool is_chosen = chosen != nullptr && chosen[0] == '/';
  if (!is_chosen && home == nullptr) fail("Neither {} nor HOME is set.", variable);
  const Path parent = is_chosen ? Path(chosen) : Path(home) / under_home;
  std::error_code ignored;
  std::filesystem::create_directories(parent, ignored);
  Path folder = parent / "warpsight";
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail_with_errno(folder.string());
  return folder;
}

}  // namespace

std::string read_file(const Path& path, std::size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) fail_with_errno(path.string());
  const auto refuse_beyond_limit = [&](std::size_t size) {
    if (size > limit) fail("{}: larger than the limit of {}.", path.string(), byte_size(limit));
  };
  refuse_beyond_limit(status.st_size);
  std::string bytes;
  bytes.reserve(status.st_size);
  std::array<char, 1 << 16> buffer;
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) fail_with_errno(path.string());
    if (count > 0) bytes.append(buffer.data(), count);
    refuse_beyond_limit(bytes.size());
  }
  return bytes;
}

void write_all(int descriptor, std::string_view bytes, std::string_view what) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_with_errno(fmt::format("Can't write {}", what));
    if (count > 0) bytes.remove_prefix(count);
  }
}

void write_file_atomically(const Path& path, std::string_view bytes) {
  // A rename would replace /dev/stdout or a named pipe, where the user meant to write into it.
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    const Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!device) fail_with_errno("Can't write " + path.string());
    write_all(device.get(), bytes, path.string());
    return;
  }
  std::error_code unresolved;
  const Path resolved = std::filesystem::canonical(path, unresolved);
  const Path& target = unresolved ? path : resolved;
  std::string temporary = target.string() + ".XXXXXX";
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) fail_with_errno("Can't write " + path.string());
  try {
    write_all(file.get(), bytes, path.string());
    if (rename(temporary.c_str(), target.c_str()) != 0) fail_with_errno("Can't write " + path.string());
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
}

Path cache_folder() { return xdg_folder("XDG_CACHE_HOME", ".cache"); }
Path state_folder() { return xdg_folder("XDG_STATE_HOME", ".local/state"); }

TemporaryFolder::TemporaryFolder() {
  const char* const chosen = std::getenv("TMPDIR");
  const Path parent = chosen != nullptr && chosen[0] != 0 ? chosen : "/tmp";
  std::string name = std::filesystem::absolute(parent / "warpsight-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) fail_with_errno("Can't make a folder in " + parent.string() + " (set TMPDIR)");
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpsight
