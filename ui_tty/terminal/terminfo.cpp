#include "ui_tty/terminal/terminfo.hpp"

#include <fmt/ranges.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

constexpr std::size_t largest_description = 32768;

std::optional<std::string> description_of(const std::string& terminal) {
  std::error_code error;
  const auto own = std::filesystem::read_symlink("/proc/self/exe", error).parent_path().string();
  const auto folders = fmt::format(
      "{0}:{1}/.terminfo:{2}:/etc/terminfo:/lib/terminfo:/usr/share/terminfo:/usr/lib/terminfo:"
      "/usr/local/share/terminfo:{3}/lib/terminfo:{3}/../lib/warpsight/terminfo",
      environment_variable("TERMINFO"), environment_variable("HOME"), environment_variable("TERMINFO_DIRS"), own);
  for (const auto folder : split(folders, ':')) {
    for (const auto& initial : {terminal.substr(0, 1), fmt::format("{:02x}", terminal[0])}) {
      const auto file = Path(folder) / initial / terminal;
      try {
        if (!folder.empty() && is_regular_file(file, error)) return read_file(file, largest_description);
      } catch (const Error&) {
        continue;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

SystemTerminfo::SystemTerminfo(std::string terminal) {
  if (const char* const given = std::getenv("TERMINFO")) original_ = given;
  if (terminal.empty()) terminal = environment_variable("TERM");
  const auto description = terminal.empty() || contains(terminal, "/") ? std::nullopt : description_of(terminal);
  if (!description) return;
  const std::vector<unsigned char> bytes(description->begin(), description->end());
  setenv("TERMINFO", fmt::format("hex:{:02X}", fmt::join(bytes, "")).c_str(), 1);
}

SystemTerminfo::~SystemTerminfo() { original_ ? setenv("TERMINFO", original_->c_str(), 1) : unsetenv("TERMINFO"); }

}  // namespace warpsight
