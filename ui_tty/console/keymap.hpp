#pragma once

// The keys that work in every pane. The help screen is made from the same table.

#include <span>

#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {

enum class KeyGroup { run, focus, look, replay };

struct Binding {
  KeyGroup group;
  std::vector<Key> keys;
  Hint hint;
  void (*act)(Model& model, Key key);
};

std::span<const Binding> bindings();
// False if the key isn't bound. May fail with an Error.
bool press_bound_key(Model& model, Key key);
// The few keys that matter most in the present state.
std::vector<Hint> state_hints(const Model& model);

}  // namespace warpsight::console
