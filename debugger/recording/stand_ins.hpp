#pragma once

// What takes the place of the machine and of cuda-gdb in a replay. None of it can start a program or touch a file.

#include <memory>

#include "debugger/recording/answers.hpp"
#include "debugger/session/session.hpp"

namespace warpsight::recording {

// Answers every query, and refuses every action.
class RecordedBackend : public Backend {
 public:
  explicit RecordedBackend(Answers& answers) : answers_(answers) {}

  Future<mi::Reply> ask(const Context& context, const mi::Command& query) override;
  Future<mi::Reply> act(const Context& context, const mi::Command& action, Effect effect) override {
    return run_script(context, action.text(), effect);
  }
  Future<mi::Reply> run_script(const Context& context, const std::string& lines, Effect effect) override;
  void send_input(std::string_view /*bytes*/) override {}
  void interrupt() override {}
  void close() override {}

 private:
  Answers& answers_;
};

// The recording and the answers must outlast the session.
SessionOptions replay_options(const Recording& recording, Answers& answers, BackendFactory backend);
void use_recorded_listings(Session& session, const Recording& recording);

}  // namespace warpsight::recording
