#pragma once

#include <string>

#include "base/error.hpp"

namespace warpsight {

// cuda-gdb has refused a command. The message is already in plain words, so callers go by the kind.
class Refusal : public Error {
 public:
  enum class Kind {
    other,
    unknown_name,     // The expression has a name that means nothing in this frame.
    syntax,           // The expression can't be parsed.
    unknown_command,  // gdb has no such command.
    would_call,       // The expression calls a function of the program, and this query may not.
  };

  // `message` is cuda-gdb's.
  explicit Refusal(const std::string& message);
  // `text` is final.
  Refusal(const std::string& text, Kind kind) : Error(text), kind_(kind) {}

  // The same, preceded by what the command had printed before it failed.
  Refusal after(const std::string& printed) const { return {printed + what(), kind_}; }

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace warpsight
