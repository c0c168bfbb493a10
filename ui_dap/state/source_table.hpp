#pragma once

// Translates between the names that the compiler recorded for source files and the protocol's Source objects. A file
// that this machine has goes by its path. One that is only on the far side, or in a recording, is served by number.

#include <map>
#include <string>
#include <vector>

#include "debugger/session/session.hpp"
#include "ui_dap/protocol/arguments.hpp"

namespace warpsight::dap {

class SourceTable {
 public:
  // `is_here` says that the session reads its files from this machine.
  SourceTable(Session& session, bool is_here, std::vector<SourceMapping> mappings, const std::string& folder);

  Json describe(const std::string& compiled_name);
  std::string compiled_name(const Arguments& source);
  std::string content(const Arguments& source);

 private:
  Session& session_;
  bool is_here_;
  std::vector<SourceMapping> mappings_;
  Sources local_;
  std::vector<std::string> served_;             // A sourceReference is an index into this, plus one.
  std::map<std::string, std::string> by_path_;  // The compiled name of each path that the editor has been given.
};

}  // namespace warpsight::dap
