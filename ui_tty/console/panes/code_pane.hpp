#pragma once

// What the SASS and PTX panes share: a function's instructions, with its source lines between them.

#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {

struct CodeRow {
  std::string text;                // Empty for a row that shows `source`.
  std::vector<Address> addresses;  // The machine instructions that the row stands for.
  Frame source;
};

struct Code {
  std::string function;
  AddressRange range;
  std::vector<CodeRow> rows;

  // Puts a row of source first, where the line differs from the last.
  void add(std::string text, std::vector<Address> addresses, const Frame* source);

 private:
  Frame last_source_;
};

class CodePane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override;
  bool on_key(Model& model, Key key) override;
  std::vector<Hint> hints() const override;

 protected:
  // The function around `pc`. Runs in a task.
  virtual Code fetch(Session& session, const Focus& focus, Address pc) const = 0;
  virtual bool shows_offsets() const = 0;

 private:
  void draw_rows(Model& model, const Canvas& canvas, const Code& code, int current, int faulting);

  Query<Code> code_;
  std::string asked_;
  Address asked_pc_ = 0;
  ListCursor cursor_;
  std::pair<std::uint64_t, Address> followed_;
  int sideways_ = 0;
};

}  // namespace warpsight::console
