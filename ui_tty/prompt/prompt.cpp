#include "ui_tty/prompt/prompt.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <csignal>

#include "base/error.hpp"
#include "base/exit_codes.hpp"
#include "base/text.hpp"
#include "debugger/json/command_json.hpp"
#include "ui_tty/prompt/line_reader.hpp"
#include "ui_tty/prompt/session_log.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/views/output_view.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

std::size_t screen_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 120;
}

constexpr std::string_view end_of_file = "\x04";

// The program reads from a terminal, which acts on control characters and drops what doesn't fit in a line of 4,096.
// Ctrl-V makes a character literal, and Ctrl-D after some text hands that text over without ending the input.
std::string literal_input(std::string_view bytes) {
  std::string typed;
  for (const unsigned char byte : bytes) {
    if (std::iscntrl(byte) != 0 && byte != '\n') typed += '\x16';
    typed += static_cast<char>(byte);
  }
  return bytes.ends_with('\n') ? typed : typed.append(end_of_file);
}

class Prompt {
 public:
  Prompt(Interpreter& interpreter, PromptOptions options)
      : interpreter_(interpreter),
        session_(interpreter.session()),
        batch_(options.batch),
        json_(options.json),
        on_terminal_(isatty(STDIN_FILENO) != 0),
        reader_(on_terminal_ && isatty(STDOUT_FILENO) != 0 && !batch_ && !json_
                    ? make_line_editor([this](std::string_view start) { return interpreter_.complete(start); })
                    : make_plain_reader()) {}

  int run(const Startup& startup) {
    if (!attempt(startup.open, {})) return ending_.value_or(exit_bad_input);
    record_.outputs.clear();  // Opening is no command. `explain` gives a dump's report.
    int failed_file = 0;
    for (const auto& command : startup.commands) {
      if (is_over() || (command.file != 0 && command.file == failed_file)) continue;
      if (!execute(command.text, command.origin)) failed_file = command.file;
    }
    while (!batch_ && !is_over() && read_and_execute()) {
    }
    if (ending_) return *ending_;
    if (interpreter_.memory().quit_code != 0) return interpreter_.memory().quit_code;
    return batch_ && failed_ ? exit_failed : exit_done;
  }

 private:
  bool is_over() const { return ending_ || interpreter_.memory().wants_quit; }

  bool read_and_execute() {
    if (on_terminal_ && std::exchange(script_mid_line_, false)) show([] { print_raw("\n"); });
    auto text = reader_->read(prompt_text(session_.state(), session_.focus()));
    while (text && !text->ends_with(LineReader::discarded_line) && Interpreter::is_unfinished(*text)) {
      const auto more = reader_->read("> ");
      if (!more) break;
      *text += '\n' + *more;
    }
    if (!text) return false;
    if (text->ends_with(LineReader::discarded_line)) return true;
    execute(on_terminal_ && trim(*text).empty() ? interpreter_.repetition() : *text, {});
    return true;
  }

  bool execute(const std::string& text, const std::string& origin) {
    const bool succeeded = attempt(
        [&] {
          interpreter_.execute(text, [this](const Output& output) { present(output); });
          return Outputs{};
        },
        origin);
    failed_ |= !succeeded;
    const auto command = trim(text);
    if (!json_ || command.empty() || command.starts_with('#')) return succeeded;
    record_.command = command;
    show([&] { print_raw(command_json_line(std::exchange(record_, {}))); });
    return succeeded;
  }

  // The command runs in a task, so that a signal or a closed output can end the session while it waits.
  bool attempt(const std::function<Outputs()>& command, const std::string& origin) {
    const auto outputs = tasks_.spawn(command);
    busy_ = true;
    record_.error.reset();
    bool succeeded = true;
    try {
      for (const auto& output : outputs.get()) present(output);
    } catch (const Error& error) {
      record_.error = error.what();
      log_.note_failure(error.what());
      if (!ending_)
        show([&] { print_error(origin.empty() ? error.what() : fmt::format("{}: {}", origin, error.what())); });
      succeeded = false;
    }
    busy_ = false;
    program_input_.reset();
    return succeeded;
  }

  void present(const Output& output) {
    const auto* const message = std::get_if<Message>(&output);
    const bool verbatim = message != nullptr && message->verbatim;
    if (log_.is_on()) log_.write(verbatim ? message->text : render(output_text(output, screen_width()), false));
    if (json_) {
      record_.outputs.push_back(output);
    } else if (!log_.takes_all()) {
      show([&] { verbatim ? print_raw(printable(message->text)) : print(output_text(output, screen_width())); });
      script_mid_line_ = verbatim && !message->text.ends_with('\n');
    }
  }

  // Our own text starts on a line of its own, wherever the program left off.
  void show(const std::function<void()>& print_it, bool own_line = true) {
    if (output_failed_) return;
    try {
      reader_->print_above([&] {
        if (own_line && std::exchange(mid_line_, false)) print_raw("\n");
        print_it();
      });
    } catch (const Error& error) {
      output_failed_ = true;
      print_error(error.what());
      end(exit_bad_input);
    }
  }

  void end(int code) {
    ending_ = code;
    reader_->abandon();
    cancellation_.start(0s, [this] { tasks_.cancel(); });
  }

  void on_event(const SessionEvent& event) {
    if (const auto* printed = std::get_if<ProgramOutput>(&event); printed != nullptr && json_) {
      record_.program_output += printed->bytes;
    } else if (const auto* told = std::get_if<Notice>(&event); told != nullptr && json_) {
      record_.notices.push_back(told->text);
    } else if (const auto* output = std::get_if<ProgramOutput>(&event)) {
      show([&] { print_raw(output->bytes); }, false);
      mid_line_ = !output->bytes.ends_with('\n');
    } else if (const auto* notice = std::get_if<Notice>(&event);
               notice != nullptr && notice->from_gdb && !notice->warning) {
      present(Message{notice->text});  // The text of a dprintf is a result, not an aside.
    } else if (notice != nullptr) {
      show([&] { print_aside(styled(notice->text, notice->warning ? Style::warning : Style::plain)); });
    } else if (const auto* lost = std::get_if<Lost>(&session_.state()); lost != nullptr && !busy_) {
      show([&] { print_error(lost->how + "\nBreakpoints are kept: 'run' starts again with a new cuda-gdb."); });
    } else if (!std::holds_alternative<Running>(session_.state())) {
      program_input_.reset();
    } else if (!program_input_ && !input_ended_ && (on_terminal_ || batch_)) {
      program_input_.emplace(STDIN_FILENO, [this] { forward_input(); });
    }
  }

  // While the program runs, what is typed is its input. Piped commands are not, except with --batch, which reads none.
  void forward_input() {
    std::array<char, 1024> bytes;
    const bool in_background = on_terminal_ && tcgetpgrp(STDIN_FILENO) != getpgrp() && tcgetpgrp(STDIN_FILENO) > 0;
    const ssize_t count = in_background ? -1 : read(STDIN_FILENO, bytes.data(), bytes.size());
    if (count > 0) {
      const std::string_view input(bytes.data(), count);
      session_.send_input(on_terminal_ ? std::string(input) : literal_input(input));
      return;
    }
    if (count == 0) session_.send_input(end_of_file);
    if (count < 0 || !on_terminal_) program_input_.reset();
    input_ended_ = count < 0;
  }

  void on_signal(int signal) {
    if (signal != SIGINT) {
      end(128 + signal);
    } else if (busy_) {
      session_.interrupt();
      mid_line_ |= on_terminal_;  // After the terminal's "^C".
    } else {
      reader_->discard();
    }
  }

  Interpreter& interpreter_;
  Session& session_;
  bool batch_;
  bool json_;
  CommandRecord record_;  // With --json, what the next line will hold.
  SessionLog log_{interpreter_};
  bool on_terminal_;
  std::unique_ptr<LineReader> reader_;
  std::optional<ReadWatch> program_input_;
  std::optional<int> ending_;
  bool busy_ = false;
  bool failed_ = false;
  bool mid_line_ = false;
  bool script_mid_line_ = false;  // After `echo` or `printf`.
  bool input_ended_ = false;
  bool output_failed_ = false;
  Subscription subscription_ = session_.subscribe([this](const SessionEvent& event) { on_event(event); });
  SignalWatch signals_{{SIGINT, SIGTERM, SIGHUP}, [this](int signal) { on_signal(signal); }};
  Timer cancellation_;
  Tasks tasks_;
};

}  // namespace

int run_prompt(Interpreter& interpreter, const Startup& startup, PromptOptions options) {
  return Prompt(interpreter, options).run(startup);
}

}  // namespace warpsight
