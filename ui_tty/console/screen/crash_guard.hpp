#pragma once

#include <termios.h>

#include <string_view>

namespace warpsight::console {

// While it lives, a crash or a fatal signal first puts the terminal back as it was, and then takes its usual course.
class CrashGuard {
 public:
  // `farewell` undoes the screen's modes.
  CrashGuard(const termios& original, std::string_view farewell);
  ~CrashGuard();
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
};

}  // namespace warpsight::console
