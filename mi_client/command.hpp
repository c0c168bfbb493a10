#pragma once

#include <string>
#include <string_view>

namespace warpsight::mi {

// A C string literal as MI reads it. It holds no line break, whatever the text.
std::string quote(std::string_view text);

// One line of MI input. Text can enter only as a quoted argument, so none of it can become a second command.
class Command {
 public:
  // Words that we wrote ourselves: "-break-insert -f". Fails if they hold a line break.
  explicit Command(std::string_view words);
  // Runs a command of gdb's own command line.
  static Command console(std::string_view line);

  Command& add(std::string_view argument) &;
  Command add(std::string_view argument) && { return std::move(add(argument)); }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace warpsight::mi
