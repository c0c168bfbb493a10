#pragma once

namespace warpsight {

// What a command can do to the program being debugged. Each command declares its own.
enum class Effect {
  none,         // It only reads, or changes what warpsight shows.
  settings,     // It changes how the program will be run or shown.
  breakpoints,  // It changes where the program will stop.
  changes,      // It may write to the program, call its functions, end it or replace it.
  runs,         // Its purpose is to resume the program.
};

inline bool can_change_values(Effect effect) { return effect == Effect::changes || effect == Effect::runs; }

}  // namespace warpsight
