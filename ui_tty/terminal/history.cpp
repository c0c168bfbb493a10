#include "ui_tty/terminal/history.hpp"

#include <fcntl.h>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

constexpr std::ptrdiff_t history_lines = 1000;

Path history_file() { return state_folder() / "commands"; }

}  // namespace

std::vector<std::string> load_history() {
  try {
    const auto text = read_file(history_file(), 64 << 20);
    const auto all = split_lines(text);
    std::vector<std::string> lines(all.end() - std::min(history_lines, std::ssize(all)), all.end());
    if (std::ssize(all) > 2 * history_lines) write_file_atomically(history_file(), join(lines, "\n") + "\n");
    return lines;
  } catch (const Error&) {
    return {};
  }
}

void append_history(const std::string& line) {
  try {
    // Appended, so that debuggers running side by side keep each other's lines.
    const Descriptor file(open(history_file().c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
    if (file) write_all(file.get(), line + "\n", "the history");
  } catch (const Error&) {
    return;
  }
}

}  // namespace warpsight
