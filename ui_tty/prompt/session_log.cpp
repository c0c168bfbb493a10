#include "ui_tty/prompt/session_log.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"

namespace warpsight {

SessionLog::SessionLog(Interpreter& interpreter) {
  interpreter.add(gdb_command("set logging", 3, Effect::none, [this](const Call& call) { return configure(call); }));
}

void SessionLog::write(std::string_view text) {
  if (file_ << text << std::flush) return;
  file_.close();
  fail_with_errno("Can't write " + path_);
}

Outputs SessionLog::configure(const Call& call) {
  auto rest = call.arguments;
  const auto word = take_word(rest);
  if (word == "file") {
    path_ = path_in(rest, "set logging file FILE");
  } else if (word == "overwrite") {
    overwrite_ = parse_switch(rest);
  } else if (word == "redirect") {
    redirect_ = parse_switch(rest);
  } else if (word != "enabled" && word != "on" && word != "off") {
    fail("'set logging' takes enabled, file, overwrite or redirect.");
  } else if (!parse_switch(word == "enabled" ? rest : word)) {
    file_.close();
  } else if (!is_on()) {
    file_.open(Path(call.interpreter.memory().working_folder) / path_, overwrite_ ? std::ios::trunc : std::ios::app);
    if (!is_on()) fail_with_errno("Can't write " + path_);
  }
  return {};
}

}  // namespace warpsight
