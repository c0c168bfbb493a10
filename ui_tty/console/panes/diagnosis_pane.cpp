#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/panes/pane.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight::console {
namespace {

constexpr std::size_t most_listed_culprits = 256;

// The N of a group's heading, "  N. 32 threads spin".
std::optional<std::uint64_t> group_number(const Line& line) {
  const auto lead = line.empty() ? "" : trim(line[0].text);
  return lead.ends_with('.') ? parse_unsigned(lead.substr(0, lead.size() - 1)) : std::nullopt;
}

class DiagnosisPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    if (!model.report) {
      report_.reset();
      choices_.clear();
      draw_message(
          canvas,
          "A fault, a trap or an interrupt is explained here. At any other stop, e says where every thread is.");
      return;
    }
    if (report_ != model.report) chosen_ = top_ = 0;
    if (report_ != model.report || width_ != canvas.width()) lay_out_report(model.report, canvas.width());
    height_ = canvas.height();
    const int count = static_cast<int>(rows_.size());
    top_ = std::clamp(top_, 0, std::max(0, count - height_));
    for (int y = 0; y < height_ && top_ + y < count; ++y) canvas.put(1, y, rows_[top_ + y]);
    if (top_ + height_ < count) note = fmt::format("{} more ↓", count - top_ - height_);
    for (int at = 0; at < std::ssize(choices_); ++at) {
      const auto& choice = choices_[at];
      const Rect area{0, choice.first_row - top_, canvas.width(), choice.rows};
      if (at == chosen_ && (active || choices_.size() > 1)) {
        canvas.fill({0, area.y, 1, area.height}, U'┃', active ? CellStyle{Color::accent} : muted);
      }
      canvas.on_click(area, [this, &model, at](Point) { choose(model, chosen_ = at); });
    }
  }

  bool on_key(Model& model, Key key) override {
    switch (key) {
      case keys::up: move(-1); break;
      case keys::down: move(1); break;
      case keys::page_up: scroll(1 - height_); break;
      case keys::page_down: scroll(height_ - 1); break;
      case keys::home: top_ = chosen_ = 0; break;
      case keys::end: scroll(static_cast<int>(rows_.size())); break;
      case keys::enter: choose(model, chosen_); break;
      default: return false;
    }
    return true;
  }

  std::vector<Hint> hints() const override {
    return {{"↑↓", choices_.size() > 1 ? "choose" : "scroll"}, {"Enter", "focus"}, {"z", "zoom"}};
  }

 private:
  struct Choice {
    int first_row;
    int rows;
    ThreadPlace thread;
  };

  void add(const Text& line) { std::ranges::move(wrapped(line, width_ - 2), std::back_inserter(rows_)); }

  void lay_out_report(const std::shared_ptr<const Report>& report, int width) {
    report_ = report;
    width_ = width;
    rows_.clear();
    choices_.clear();
    const auto none = std::vector<GuiltyThread>();
    const auto& culprits = report->culprit ? report->culprit->threads : none;
    bool in_choice = false;
    for (const auto& line : report_text(*report, std::max(20, width - 2))) {
      const int row = static_cast<int>(rows_.size());
      const auto group = report->hang ? group_number(line) : std::nullopt;
      if (group && *group - 1 < report->hang->groups.size()) {
        choices_.push_back({row, 0, report->hang->groups[*group - 1].representative});
        in_choice = true;
      } else if (row == 0 && !culprits.empty()) {
        choices_.push_back({row, 0, culprits[0].place});
        in_choice = true;
      }
      in_choice = in_choice && !line.empty();
      add(text_of(line));
      if (in_choice) choices_.back().rows += static_cast<int>(rows_.size()) - row;
    }
    if (culprits.size() < 2) return;
    add({});
    const auto further = report->culprit->further_warps;
    const auto count =
        counted(culprits.size() + further, report->kind == ReportKind::breakpoint ? "thread" : "guilty thread");
    add({{further == 0 ? "  " + count : fmt::format("  At least {}, {} known", count, culprits.size()), strong()}});
    for (std::size_t at = 0; at < std::min(culprits.size(), most_listed_culprits); ++at) {
      const auto& [place, address] = culprits[at];
      choices_.push_back({static_cast<int>(rows_.size()), 1, place});
      add({{fmt::format("  block {} thread {}", to_string(place.block), to_string(place.thread))},
           {address ? fmt::format("  {:#x}", *address) : "", {Color::number}}});
    }
  }

  // Moves to the next choice. Beyond the first or the last it scrolls by a line, so that all the text can be read.
  void move(int direction) {
    const int next = chosen_ + direction;
    if (next >= 0 && next < std::ssize(choices_)) {
      const auto& choice = choices_[next];
      chosen_ = next;
      top_ = std::min(std::max(top_, choice.first_row + choice.rows - height_), choice.first_row);
      return;
    }
    top_ += direction;
  }

  void scroll(int rows) {
    top_ = std::clamp<int>(top_ + rows, 0, std::max<int>(0, std::ssize(rows_) - height_));
    const auto first = std::ranges::find_if(choices_, [&](const Choice& choice) { return choice.first_row >= top_; });
    if (first != choices_.end()) chosen_ = static_cast<int>(first - choices_.begin());
  }

  void choose(Model& model, int at) const {
    if (at < std::ssize(choices_)) model.run(focus_command(choices_[at].thread.slot, choices_[at].thread.lane));
  }

  std::shared_ptr<const Report> report_;
  std::vector<Text> rows_;
  std::vector<Choice> choices_;
  int width_ = 0;
  int height_ = 1;
  int top_ = 0;
  int chosen_ = 0;
};

}  // namespace

std::unique_ptr<Pane> make_diagnosis_pane() { return std::make_unique<DiagnosisPane>(); }

}  // namespace warpsight::console
