#pragma once

// What `warpsight PROGRAM` and `attach` share, and `replay` doesn't: --record and save-scenario.

#include "cli/subcommands/interactive.hpp"

namespace warpsight {

class LiveOptions {
 public:
  // Those of InteractiveOptions, --record and --no-history.
  void declare(Flags& flags);
  // Makes a session, lets `open` give it a target, runs it to its end and returns the exit code.
  int run(CommonOptions& options, const std::function<Outputs(Interpreter&)>& open) const;

 private:
  InteractiveOptions interactive_;
  std::string record_;
  bool no_history_ = false;
  bool record_fully_ = false;
};

}  // namespace warpsight
