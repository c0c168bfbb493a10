#include "mi_client/command.hpp"

#include "base/error.hpp"

namespace warpsight::mi {

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte == 0) fail("gdb can't take text with a NUL byte in it.");
    if (letter == '"' || letter == '\\') {
      quoted += {'\\', letter};
    } else if (byte < 0x20 || byte == 0x7f) {
      quoted += fmt::format("\\{:03o}", byte);
    } else {
      quoted += letter;
    }
  }
  return quoted + '"';
}

Command::Command(std::string_view words) : text_(words) {
  if (words.find_first_of(std::string_view("\n\r\0", 3)) != std::string_view::npos) {
    fail("An MI command must be one line.");
  }
}

Command Command::console(std::string_view line) { return Command("-interpreter-exec console").add(line); }

Command& Command::add(std::string_view argument) & {
  text_ += ' ';
  text_ += quote(argument);
  return *this;
}

}  // namespace warpsight::mi
