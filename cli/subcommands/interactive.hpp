#pragma once

// What `warpsight PROGRAM`, `attach` and `replay` share: the choice between console, prompt and batch.

#include <functional>
#include <string>
#include <vector>

#include "cli/options/common_options.hpp"
#include "debugger/commands/startup.hpp"

namespace warpsight {

class InteractiveOptions {
 public:
  // -ex, -x, -nx, -q, --batch, --json and --plain.
  void declare(Flags& flags);
  bool any_given() const { return !commands_.empty() || batch_ || json_ || plain_; }
  // Runs the session to its end, closes it, and returns the exit code.
  int run(Interpreter& interpreter, const std::function<Outputs()>& open,
          const std::function<void()>& before_closing = {}) const;

 private:
  std::vector<ScriptedCommand> commands_;
  int files_ = 0;
  bool skips_init_file_ = false;
  bool quiet_ = false;
  bool batch_ = false;
  bool json_ = false;
  bool plain_ = false;
};

}  // namespace warpsight
