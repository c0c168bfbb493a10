#pragma once

// A recording is made to be handed over, and environments hold secrets. This keeps them out of it.

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::recording {

class EnvironmentFilter {
 public:
  // Knows this process's variables.
  EnvironmentFilter();

  // Takes note of `set environment NAME=VALUE`: what the user sets in the session is part of it.
  void learn(std::string_view console_line);
  // Whether the command's answer may hold variables that only another machine knows, or values without their names.
  bool would_reveal(std::string_view command) const;
  // Replaces each NAME=VALUE that is one of them, even if gdb has cut it short, and the bare values of secrets.
  std::string apply(std::string_view text) const;

 private:
  std::map<std::string, std::string, std::less<>> variables_;
  std::set<std::string, std::less<>> set_by_user_;
  std::vector<std::string> secrets_;
};

}  // namespace warpsight::recording
