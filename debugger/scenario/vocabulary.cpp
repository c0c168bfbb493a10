#include "debugger/scenario/vocabulary.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/interpreter.hpp"
#include "debugger/model/report.hpp"
#include "debugger/model/report_kind.hpp"

namespace warpsight::scenario {
namespace {

// What `complete` lists in cuda-gdb 13.2, and the short forms that are no prefix of those.
constexpr std::string_view gdb_commands =
    "actions add-auto-load-safe-path add-auto-load-scripts-directory add-inferior add-symbol-file "
    "add-symbol-file-from-memory advance agent-printf alias append apropos attach autostep awatch backtrace bookmark "
    "break break-range bt call catch cd checkpoint clear clone-inferior collect commands compare-sections compile "
    "complete condition continue core-file cuda define define-prefix delete demangle detach directory disable "
    "disassemble disconnect display document dont-repeat down down-silently dprintf dump echo edit enable eval "
    "exec-file exit explore expression faas fg file find finish fo forward-search frame ftrace function gcore "
    "generate-core-file goto-bookmark guile handle hbreak help if ignore inferior info init-if-undefined inspect "
    "interpreter-exec interrupt jit-reader-load jit-reader-unload jump kill list load macro maintenance make mem "
    "memory-tag monitor mt next nexti ni nosharedlibrary output overlay passcount path pipe print print-object printf "
    "ptype pwd python queue-signal quit rbreak rc record remote remove-inferiors remove-symbol-file restart restore "
    "return reverse-continue reverse-finish reverse-next reverse-nexti reverse-search reverse-step reverse-stepi rni "
    "rsi run rwatch save search section select-frame set sharedlibrary shell show si signal skip source start starti "
    "step stepi stop strace symbol-file taas target task tbreak tcatch tdump teval tfaas tfind thbreak thread tp trace "
    "tsave tstart tstatus tstop tty tvariable undisplay unset until up up-silently watch whatis where while with x";
constexpr std::string_view gdb_info_topics =
    "address all-registers args auto-load autosteps auxv bookmarks breakpoints checkpoints classes common connections "
    "copying cuda data-address dcache display exceptions extensions files float frame frame-filter functions handle "
    "inferiors line locals macro macros main mem module modules os pretty-printer probes proc program record registers "
    "scope selectors set sharedlibrary signals skip source sources stack symbol target tasks terminal threads "
    "tracepoints tvariables types variables vector vtbl warranty watchpoints";
constexpr std::string_view gdb_cuda_topics =
    "barriers blocks clusters contexts devices kernels lanes launch line managed sms threads warps";
constexpr std::string_view focus_words = "block cluster clusterDim device grid kernel lane sm thread warp";

WordList word_list(std::string_view words) {
  const auto parts = split(words, ' ');
  return {parts.begin(), parts.end()};
}

// gdb's names may hold dashes and dots, and end where an operand starts: p/x, x/4, print$1.
std::string_view take_command_name(std::string_view& text) {
  const auto name = text.substr(0, text.find_first_of(" \t\n/$(*&\"'"));
  text = trim(text.substr(name.size()));
  return name;
}

bool abbreviates(std::string_view word, const WordList& known) {
  return std::ranges::any_of(known, [&](const auto& whole) { return whole.starts_with(word); });
}

void require_known(std::string_view what, std::string_view word, const WordList& known) {
  if (!abbreviates(word, known)) refuse_word(what, word, known);
}

template <class Enum>
WordList names_up_to(Enum last) {
  WordList names;
  for (int at = 0; at <= static_cast<int>(last); ++at) names.emplace_back(name_of(static_cast<Enum>(at)));
  return names;
}

void check_focus_words(std::string_view text) {
  while (!text.empty()) {
    const auto word = take_command_name(text);
    if (word.empty()) text = trim(text.substr(1));
    if (!word.empty() && word[0] >= 'a' && word[0] <= 'z' && word != "any" && word != "current") {
      require_known("coordinate", leading_name(word), word_list(focus_words));
    }
  }
}

}  // namespace

const WordList& stop_kinds() {
  static const auto kinds = names_up_to(StopKind::opened);
  return kinds;
}

const WordList& report_kinds() {
  static const auto kinds = [] {
    const auto names = report_kind_names();
    return WordList(names.begin(), names.end());
  }();
  return kinds;
}

const WordList& thread_states() {
  static const auto states = [] {
    auto names = names_up_to(WaitState::unknown);
    names.insert(names.begin(), {"active", "diverged"});
    return names;
  }();
  return states;
}

CommandChecker::CommandChecker(const Interpreter& interpreter)
    : interpreter_(interpreter),
      commands_{"expect", "needs", "build", "env", "timeout", "interrupt-after"},
      info_topics_(word_list(gdb_info_topics)) {
  for (const auto& command : interpreter.commands()) {
    std::string_view name = command.name;
    commands_.emplace_back(take_word(name));
    if (commands_.back() == "info" && !name.empty()) info_topics_.emplace_back(take_word(name));
  }
  for (auto& name : word_list(gdb_commands)) commands_.push_back(std::move(name));
}

void CommandChecker::check(std::string_view command) {
  if (command.starts_with('!') || command.starts_with('|')) return;
  std::string_view arguments;
  const auto* const ours = interpreter_.find(command, &arguments);
  if (ours != nullptr && (ours->name == "break" || ours->name == "tbreak")) parse_breakpoint(arguments);

  auto rest = command;
  const auto name = take_command_name(rest);
  if (name.empty()) fail("'{}' is not a command.", command);
  if (name == "define" || name == "define-prefix" || name == "alias") {
    while (rest.starts_with('-')) take_word(rest);
    commands_.emplace_back(trim(split(take_command_name(rest), '=').front()));
  } else if (name == "source" || name == "python" || name == "py" || name == "guile") {
    has_foreign_commands_ = true;
  } else if (name == "cuda") {
    check_focus_words(rest);
  } else if (name == "info" || name == "i") {
    const auto topic = take_command_name(rest);
    if (ours == nullptr && !has_foreign_commands_) require_known("info command", topic, info_topics_);
    if (topic == "cuda") require_known("'info cuda' command", take_command_name(rest), word_list(gdb_cuda_topics));
  } else if (ours == nullptr && (!has_foreign_commands_ || closest_word(name, {"expect"}))) {
    require_known("command", name, commands_);
  }
}

}  // namespace warpsight::scenario
