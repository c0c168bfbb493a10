#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

// Standard input, line by line. The event loop keeps turning while it waits.
class LineReader {
 public:
  // Whole lines that complete the given start.
  using Completer = std::function<std::vector<std::string>(std::string_view)>;

  // What read() gives after discard().
  static constexpr std::string_view discarded_line = "\x03";

  virtual ~LineReader() = default;
  // Returns nothing at the end of the input.
  virtual std::optional<std::string> read(const std::string& prompt) = 0;
  // Ctrl-C: drops what has been typed so far.
  virtual void discard() {}
  // Ends the wait as the end of the input would.
  virtual void abandon() = 0;
  // Prints without spoiling the line being typed.
  virtual void print_above(const std::function<void()>& print) { print(); }
};

// With editing, history and completion, for a terminal.
std::unique_ptr<LineReader> make_line_editor(LineReader::Completer complete);
// For a pipe or a file. It shows no prompt.
std::unique_ptr<LineReader> make_plain_reader();

}  // namespace warpsight
