#include "ui_tty/console/keymap.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "ui_tty/console/panes/actions.hpp"

namespace warpsight::console {
namespace {

void move_program(Model& model, const std::string& command) {
  if (model.is_dump()) fail("A dump can't run.");
  model.run(command);
}

void confirm_then_run(Model& model, std::string label, const std::string& command) {
  model.ask({.kind = Question::Kind::yes_or_no, .label = std::move(label), .on_answer = [&model, command](auto&) {
               model.interrupt();
               model.enqueue([&model, command] { model.execute(command); });
             }});
}

void start_program(Model& model, Key /*key*/) {
  if (model.session.has_process()) {
    confirm_then_run(model, "Start the program again? (y/n)", "run");
  } else {
    move_program(model, "run");
  }
}

void resume_program(Model& model, Key /*key*/) {
  move_program(model, model.session.has_process() || model.busy() ? "continue" : "run");
}

void kill_program(Model& model, Key /*key*/) {
  if (!model.session.has_process()) fail("No program is running.");
  confirm_then_run(model, "End the program? (y/n)", "kill");
}

// "5 41", "(1,0) (5,2)", or any coordinates of the `cuda` command.
void ask_for_thread(Model& model, Key /*key*/) {
  model.ask({.label = "Go to BLOCK THREAD", .on_answer = [&model](const std::string& text) {
               std::string_view rest = text;
               const auto block = take_index<BlockIndex>(rest);
               const auto thread = take_index<ThreadIndex>(rest);
               if (block && rest.empty()) {
                 model.run("cuda block " + to_string(*block) + (thread ? " thread " + to_string(*thread) : ""));
               } else if (!text.empty()) {
                 model.run("cuda " + text);
               }
             }});
}

void ask_for_condition(Model& model, Key /*key*/) {
  model.ask({.label = "Find a thread where", .on_answer = [&model](const std::string& text) {
               if (!text.empty()) model.run("find-thread " + text);
             }});
}

}  // namespace

std::span<const Binding> bindings() {
  using enum KeyGroup;
  using keys::function;
  static const std::vector<Binding> table{
      {run, {'r'}, {"r", "run from the start"}, start_program},
      {run, {'c', function(5)}, {"c F5", "continue"}, resume_program},
      {run, {'n', function(10)}, {"n F10", "next line"}, [](Model& model, Key) { move_program(model, "next"); }},
      {run, {'s', function(11)}, {"s F11", "step into"}, [](Model& model, Key) { move_program(model, "step"); }},
      {run, {'f'}, {"f", "finish the function"}, [](Model& model, Key) { move_program(model, "finish"); }},
      {run,
       {'i', 'I'},
       {"i I", "an instruction: into, over"},
       [](Model& model, Key key) { move_program(model, key == 'i' ? "stepi" : "nexti"); }},
      {run, {'p'}, {"p Ctrl-C", "pause"}, [](Model& model, Key) { model.interrupt(); }},
      {run, {'K'}, {"K", "end the program"}, kill_program},
      {focus,
       {',', '.'},
       {", .", "previous, next lane"},
       [](Model& model, Key key) { move_focus(model, FocusUnit::lane, key == '.' ? 1 : -1); }},
      {focus,
       {'[', ']'},
       {"[ ]", "previous, next warp"},
       [](Model& model, Key key) { move_focus(model, FocusUnit::warp, key == ']' ? 1 : -1); }},
      {focus,
       {'{', '}'},
       {"{ }", "previous, next block"},
       [](Model& model, Key key) { move_focus(model, FocusUnit::block, key == '}' ? 1 : -1); }},
      {focus, {'T'}, {"T", "a thread by number"}, ask_for_thread},
      {focus, {'F'}, {"F", "a thread by condition"}, ask_for_condition},
      {focus, {'!'}, {"!", "the thread that stopped"}, [](Model& model, Key) { focus_on_stop(model); }},
      {focus, {'H'}, {"H", "host or GPU"}, [](Model& model, Key) { toggle_host_focus(model); }},
      {focus,
       {'u', 'd'},
       {"u d", "frame up, down"},
       [](Model& model, Key key) { model.run(key == 'u' ? "up" : "down"); }},
      {look, {'w'}, {"w", "watch in every lane"}, [](Model& model, Key) { ask_for_watch(model); }},
      {look, {'m'}, {"m", "memory"}, [](Model& model, Key) { ask_for_memory(model); }},
      {look, {'e'}, {"e", "explain this stop"}, [](Model& model, Key) { model.run("explain"); }},
      {replay,
       {'<', '>'},
       {"< >", "previous, next stop"},
       [](Model& model, Key key) { model.run(key == '>' ? "next-stop" : "previous-stop"); }},
  };
  return table;
}

bool press_bound_key(Model& model, Key key) {
  for (const auto& binding : bindings()) {
    if (std::ranges::count(binding.keys, key) == 0 || (binding.group == KeyGroup::replay && !model.is_replay()))
      continue;
    binding.act(model, key);
    return true;
  }
  return false;
}

std::vector<Hint> state_hints(const Model& model) {
  std::vector<Hint> hints;
  const Stop* const stop = model.view.stop();
  if (model.is_replay()) {
    hints = {{"< >", "stop"}};
  } else if (model.running_long()) {
    return {{"Ctrl-C", "pause"}};
  } else if (stop == nullptr) {
    return {{"r", "run"}};
  } else if (!model.is_dump() && stop->kind != StopKind::fault) {
    hints = {{"n", "next"}, {"s", "step"}, {"c", "continue"}};
  }
  if (model.view.gpu_focus() != nullptr) hints.insert(hints.end(), {{",.", "lane"}, {"[]", "warp"}, {"{}", "block"}});
  return hints;
}

}  // namespace warpsight::console
