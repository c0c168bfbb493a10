#pragma once

#include "ui_dap/state/variable_rows.hpp"

namespace warpsight::dap {

struct VariableScope {
  std::string name;
  std::string hint;        // The protocol's presentationHint, or empty.
  bool expensive = false;  // An editor fetches such a scope only when the user opens it.
  RowLister rows;
};

// It makes no query: each scope does when it is listed.
std::vector<VariableScope> scopes_of(const FrameScope& scope);

}  // namespace warpsight::dap
