#pragma once

// cuda-gdb gives a value for any variable in scope. Until a thread has passed the declaration, that value is whatever
// the register held before, which a search across threads must not take for a match.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debugger/session/session.hpp"

namespace warpsight {

class UnsetVariables {
 public:
  UnsetVariables(Session& session, std::string_view expression);
  ~UnsetVariables();
  UnsetVariables(const UnsetVariables&) = delete;
  UnsetVariables& operator=(const UnsetVariables&) = delete;

  // Whether the expression has names whose meaning depends on the frame, unlike threadIdx and $R4.
  bool names_variables() const { return !names_.empty(); }
  // A variable of the expression whose declaration that frame has not passed. Empty also if that can't be told.
  std::optional<std::string> find(DeviceId device, const std::vector<Frame>& stack, int level);

 private:
  struct Module;

  std::map<std::string, int> declarations_at(DeviceId device, Address pc, int inlining);

  Session& session_;
  std::vector<std::string> names_;
  std::shared_ptr<Snapshot> gpu_;  // It owns the modules' bytes.
  std::map<const char*, std::unique_ptr<Module>> modules_;
  std::map<std::pair<Address, int>, std::map<std::string, int>> declarations_;
};

}  // namespace warpsight
