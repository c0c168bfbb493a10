#pragma once

// The tree of an editor's Variables view. A row knows how to list its children, and does so only when asked.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "debugger/session/variables.hpp"
#include "ui_dap/protocol/arguments.hpp"
#include "ui_dap/state/handles.hpp"

namespace warpsight::dap {

// A frame of one of the listed threads.
struct FrameScope {
  Session* session = nullptr;
  int thread_id = 0;
  Context context;
};

struct Page {
  std::uint64_t start = 0;
  std::uint64_t count = 0;  // 0 if the editor didn't ask for a page.
};

struct Row;
using RowLister = std::function<std::vector<Row>(Page)>;

// Takes the value as the user typed it.
using Assigner = std::function<void(const std::string& value)>;

struct Row {
  std::string name;
  std::string value;
  std::string type;
  std::string expression;  // For "Add to Watch".
  Assigner assign;         // Empty if it can't be changed.
  std::string memory_reference;
  RowLister children;
  std::uint64_t indexed_children = 0;  // Their number, if they are elements that an editor may ask for in pages.
};

Assigner assigner_for(const FrameScope& scope, const std::string& expression);
Row variable_row(const FrameScope& scope, const Variable& variable);
// What a watch shows. After "-lanes ", it is the expression across the warp.
Row expression_row(const FrameScope& scope, const std::string& text);
// The expression's values in all lanes of the thread's warp, folded into one line, with the lanes for children.
Row across_warp_row(const FrameScope& scope, const std::string& name, const std::string& expression);
// Lists `length` elements through `elements`. For an editor that asks for no page, many become a tree of ranges.
RowLister paged(std::uint64_t length, const RowLister& elements);

class VariableTable {
 public:
  // The number of a parent whose children `lister` gives.
  std::int64_t add(RowLister lister, bool is_indexed = false);
  Json describe(Row row);
  // `filter` is "indexed", "named" or empty.
  Json children(std::int64_t parent, Page page, std::string_view filter);
  // Returns the child as it is afterwards. Call it from a job.
  Json assign(std::int64_t parent, const std::string& name, const std::string& value);
  void clear() { parents_.clear(); }

 private:
  struct Parent {
    RowLister lister;
    bool is_indexed = false;
    std::map<std::string, Page> pages;  // The one in which each child was listed.
  };

  Handles<Parent> parents_{"variable"};
};

// A variable as the bodies of evaluate, setVariable and setExpression have it, with its value under `value_field`.
Json as_result(Json variable, const std::string& value_field);

}  // namespace warpsight::dap
