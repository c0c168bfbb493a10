#pragma once

// The one command language: the prompt, the console's keys, -ex and scenarios all run their lines here.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "debugger/commands/output.hpp"
#include "debugger/commands/script_runner.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

class Interpreter;

// Neither warpsight nor gdb has such a command.
class UnknownCommand : public Error {
 public:
  using Error::Error;
};

struct Call {
  Interpreter& interpreter;
  Session& session;
  std::string_view arguments;  // Trimmed. A format stays at its start: "/x tid".
  std::string_view line;       // With a block's further lines.
  std::string_view body;       // The lines between a block's first and its `end`.
};

enum class Repeat { never, same, without_arguments };

struct CommandSpec {
  std::string name;                  // One word, or two: "info registers".
  std::vector<std::string> aliases;  // Whole spellings: "bt", "i r".
  std::size_t shortest = 0;          // The fewest letters of the last word that stand for it. 0: all.
  std::string usage;                 // What follows the name.
  std::string summary;
  std::vector<HelpPage::Entry> examples;
  Effect effect = Effect::none;  // The most that it can do to the program.
  Repeat repeat = Repeat::never;
  std::function<Outputs(const Call&)> run;
  std::vector<std::string> keywords;  // First arguments, for completion.
  bool is_gdbs = false;               // It is gdb's own, declared for its effect. `help` leaves it to gdb.
  bool runs_others = false;           // It runs or stores other commands.
};

struct Display {
  int number = 0;
  std::string arguments;  // As `print` takes them: "-lanes ratio".
  bool enabled = true;
};

// What commands remember between calls.
struct CommandMemory {
  std::vector<Display> displays;
  int last_display = 0;
  std::optional<SourceListing> last_listing;
  std::uint64_t listing_epoch = 0;
  Context listing_context;
  std::vector<std::string> sources_missed;  // Each is reported once.
  int listing_size = 10;
  std::vector<int> newest_breakpoints;  // Those that `commands` means if it names none.
  std::map<std::string, std::string, std::less<>> aliases;
  std::string working_folder;  // As `cd` has changed it, or empty.
  bool traces_commands = false;
  bool wants_quit = false;
  int quit_code = 0;
};

class Interpreter {
 public:
  explicit Interpreter(Session& session);

  // Runs one command, which may span lines (see is_unfinished). Fails with an Error. Blank lines and comments do
  // nothing.
  Outputs execute(std::string_view text);
  // The same, but each output goes to `show` as soon as it is made. So a loop's outputs stay in order with the
  // program's, and those before a failure are not lost.
  using Show = std::function<void(const Output&)>;
  void execute(std::string_view text, const Show& show);
  // Runs a script's commands until one fails. The observers are not told.
  void execute_file(const std::string& name, std::string_view script, const Show& show);
  // For a command that has something to show before it ends or fails.
  void show(const Outputs& outputs);
  // What the line can do to the program, as its command declares. An undeclared command of gdb's may change anything.
  Effect effect_of(std::string_view line) const;
  // What Enter on an empty line should run. May be empty.
  const std::string& repetition() const { return repetition_; }
  // Whether `text` opens a block (define, commands, if, while, python…) whose `end` is still to come, or ends in
  // a backslash.
  static bool is_unfinished(std::string_view text);
  // Whole lines that complete `start`. May wait for cuda-gdb.
  std::vector<std::string> complete(std::string_view start);

  // The session's state as a stop shows it: the stop or the exit, the source line or the report, and the displays.
  // At a new stop, hook-stop runs first, and a silent breakpoint shows nothing.
  Outputs show_state();

  // Null for a line that goes through to cuda-gdb.
  const CommandSpec* find(std::string_view line, std::string_view* arguments = nullptr) const;
  // Also finds the commands of gdb's that are declared here.
  const CommandSpec* find_any(std::string_view line, std::string_view* arguments = nullptr) const;
  const std::vector<CommandSpec>& commands() const { return commands_; }
  // For front ends. It takes the place of a command of the same name.
  void add(CommandSpec command);

  // Called after each command: `error` is empty if it succeeded.
  using Observer = std::function<void(std::string_view text, const Outputs& outputs, std::string_view error)>;
  void observe(Observer observer) { observers_.push_back(std::move(observer)); }

  // Called before each command. It may wait.
  void before_each(std::function<void()> preparation) { preparation_ = std::move(preparation); }

  Session& session() { return session_; }
  CommandMemory& memory() { return memory_; }
  ScriptRunner& scripts() { return scripts_; }
  // Warpsight 0.1 gave a block or a sourced file to gdb whole, and its recordings can be replayed only in that way.
  void leave_scripts_to_gdb(std::function<bool(std::string_view text)> which) { is_left_to_gdb_ = std::move(which); }

 private:
  // Returns whether the hook has resumed the program, and so shown a later stop.
  bool run_stop_hook();
  void run(const std::string& text);
  Outputs dispatch(const std::string& text, std::string_view head, std::string_view body);
  Outputs forward_unknown(const std::string& text);

  Session& session_;
  std::vector<CommandSpec> commands_;
  std::vector<CommandSpec> gdb_commands_;
  Show show_;
  std::vector<Observer> observers_;
  std::function<void()> preparation_;
  CommandMemory memory_;
  std::string repetition_;
  Context shown_context_;
  Frame shown_place_;
  std::uint64_t hooked_moves_ = 0;  // The session's moves() at the last stop that hook-stop has seen.
  std::function<bool(std::string_view text)> is_left_to_gdb_;
  ScriptRunner scripts_{session_, [this](const std::string& text) { run(text); }, memory_.wants_quit};
};

}  // namespace warpsight
