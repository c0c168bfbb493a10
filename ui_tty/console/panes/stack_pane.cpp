#include <fmt/format.h>

#include <algorithm>

#include "debugger/binary/names.hpp"
#include "debugger/session/shown_stack.hpp"
#include "debugger/session/stack.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {
namespace {

struct HostSide {
  std::vector<HostThread> threads;
  std::vector<Frame> main_stack;
};

class StackPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    rows_.clear();
    if (!require_stop(model, canvas)) return;
    const auto& frames = model.view.stack();
    if (!require_answer(frames, canvas)) return;
    const int selected = model.view.context().frame;
    add_fault(model, *frames);
    const int first_frame = static_cast<int>(rows_.size());
    const auto* const chains = chains_for(model);
    add_frames(*frames, selected, {}, chains);
    if (!model.is_dump()) add_host(model);
    if (followed_ != model.view.view_number()) cursor_.jump(first_frame + selected);
    followed_ = model.view.view_number();
    cursor_.fit(static_cast<int>(rows_.size()), canvas);
    for (int at = cursor_.top; at < cursor_.bottom(); ++at) {
      const auto& row = rows_[at];
      const int y = at - cursor_.top;
      const int x = canvas.put(0, y, row.lead);
      const int room = canvas.width() - x - 1;
      const auto where = elided(row.place, std::max(room / 2, room - width_of(row.name.text) - 1));
      canvas.put(x, y, elided(row.name.text, room - width_of(where) - 1), row.name.style);
      canvas.put_right(canvas.width() - 1, y, where, {Color::accent});
      if (active && at == cursor_.row) canvas.set_row_background(y, Background::selected);
      canvas.on_click({0, y, canvas.width(), 1}, [this, &model, at](Point) { choose(model, cursor_.row = at); });
    }
  }

  bool on_key(Model& model, Key key) override {
    if (key != keys::enter && key != ' ') return cursor_.on_key(key);
    choose(model, cursor_.row);
    return true;
  }

  std::vector<Hint> hints() const override { return {{"Enter", "select"}, {"u d", "up, down"}, {"H", "host or GPU"}}; }

 private:
  struct Row {
    Text lead;
    Segment name;
    std::string place;
    std::vector<std::string> commands;
    bool folds_host = false;
    std::optional<Frame> source;
  };

  // A warp runs on for a few instructions after a fault, and so may have left the inlined calls that it was in.
  void add_fault(Model& model, const std::vector<Frame>& frames) {
    const Stop& stop = *model.view.stop();
    if (model.view.fault_place() == nullptr || !stop.report || model.view.context().focus != stop.focus) return;
    for (const auto& frame : stop.report->frames) {
      const auto same_place = [&](const Frame& other) { return place(other) == place(frame); };
      if (std::ranges::any_of(frames, same_place) || !frame.line) return;
      rows_.push_back({.lead = {{"!  ", strong(Color::bad)}},
                       .name = {sass::short_name(frame.function) + (frame.inlined ? " (inlined)" : ""), {Color::bad}},
                       .place = place(frame),
                       .source = frame});
      if (!frame.inlined) return;
    }
  }

  const InlineChains* chains_for(Model& model) {
    const auto* const focus = model.view.gpu_focus();
    if (focus == nullptr) return nullptr;
    const auto& chains = chains_.get(model.fetcher, Scope::thread, "",
                                     [&model, thread = *focus] { return inline_chains(model.session, thread); });
    return chains ? &*chains : nullptr;
  }

  void add_frames(const std::vector<Frame>& frames, int selected, const std::vector<std::string>& first,
                  const InlineChains* chains = nullptr) {
    const auto digits = std::to_string(std::max<std::size_t>(frames.size(), 1) - 1).size();
    for (int level = 0; level < std::ssize(frames); ++level) {
      const auto pc = frames[level].pc.value_or(0);
      const bool has_chain = chains != nullptr && chains->contains(pc) && chains->at(pc).size() > 1;
      const auto calls = has_chain ? chains->at(pc) : std::vector{frames[level]};
      for (const auto& frame : calls) {
        const bool innermost = &frame == calls.data();
        auto name = frame.function.empty() ? "??" : sass::short_name(frame.function);
        if (frame.inlined) name += " (inlined)";
        const CellStyle style = level == selected ? strong() : is_user_code(frame) ? plain : muted;
        auto& row =
            rows_.emplace_back(Row{{{level == selected && innermost ? "▶" : " ", strong(Color::warning)},
                                    {fmt::format("{:>{}} ", innermost ? std::to_string(level) : "", digits), muted}},
                                   {name, style},
                                   place(frame).empty() && frame.pc ? fmt::format("{:#x}", *frame.pc) : place(frame),
                                   first});
        if (level != selected) row.commands.push_back(fmt::format("frame {}", level));
        if (level == selected && frame.line) row.source = frame;
      }
    }
  }

  // The host's threads start collapsed, since unwinding through the driver at every step takes time.
  void add_host(Model& model) {
    const bool on_gpu = model.view.gpu_focus() != nullptr;
    rows_.push_back({{{host_open_ ? "▾ " : "▸ ", muted}}, {on_gpu ? "host" : "threads", muted}, "", {}, true});
    if (!host_open_) return;
    const auto& host = host_.get(model.fetcher, Scope::stop, on_gpu ? "with stack" : "", [&model, on_gpu] {
      HostSide side{host_threads(model.session)};
      if (on_gpu && !side.threads.empty()) side.main_stack = stack_of(model.session, side.threads[0].focus);
      return side;
    });
    if (!host) {
      rows_.push_back({{{"  "}}, {host.error.empty() ? "…" : host.error, muted}});
      return;
    }
    for (const auto& thread : host->threads) {
      const auto command = fmt::format("thread {}", thread.focus.thread);
      const bool focused = model.view.context().focus == Focus(thread.focus);
      rows_.push_back({{{focused ? "▶ " : "  ", strong(Color::warning)}},
                       {command + " " + thread.name, strong()},
                       place(thread.frame),
                       {command}});
      if (&thread == host->threads.data()) add_frames(host->main_stack, -1, {command});
    }
  }

  void choose(Model& model, int at) {
    if (at >= std::ssize(rows_)) return;
    if (rows_[at].source) model.wanted_source = rows_[at].source;
    if (rows_[at].folds_host) host_open_ = !host_open_;
    for (const auto& command : rows_[at].commands) model.run(command);
  }

  std::vector<Row> rows_;
  Query<InlineChains> chains_;
  Query<HostSide> host_;
  bool host_open_ = false;
  ListCursor cursor_;
  std::uint64_t followed_ = 0;
};

}  // namespace

std::unique_ptr<Pane> make_stack_pane() { return std::make_unique<StackPane>(); }

}  // namespace warpsight::console
