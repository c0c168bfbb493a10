#include "ui_tty/console/state/model.hpp"

#include <algorithm>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "ui_tty/views/output_view.hpp"

namespace warpsight::console {
namespace {

// A key that is held down must not pile up steps that go on long after it is let go.
constexpr std::size_t most_queued_keys = 8;

void add_lines(Transcript& log, const StyledText& text) {
  for (const auto& line : text) log.add(text_of(line));
}

std::string one_paragraph(const StyledText& text) {
  std::vector<std::string> lines;
  for (const auto& line : text) {
    if (!trim(plain_text(line)).empty()) lines.emplace_back(trim(plain_text(line)));
  }
  return join(lines, " ");
}

}  // namespace

Model::Model(Interpreter& commands, std::function<void()> on_change)
    : interpreter(commands),
      session(commands.session()),
      fetcher(session, on_change),
      view(session, fetcher),
      on_change_(std::move(on_change)),
      replay_(commands.find("next-stop") != nullptr) {
  subscription_ = session.subscribe([this](const SessionEvent& event) {
    std::visit(Overloaded{[&](StateChanged) { on_state(); },
                          [&](ProgramOutput written) {
                            output.add_bytes(written.bytes);
                            output_unseen = true;
                          },
                          [&](const Notice& notice) {
                            add_lines(log, styled(notice.text, notice.warning ? Style::warning : Style::plain));
                            if (notice.from_gdb && notice.warning) {
                              log_unseen = true;
                            } else {
                              status_message = {notice.text, notice.warning ? Color::warning : Color::plain, true};
                            }
                          }},
               event);
    changed();
  });
  on_state();
}

void Model::on_state() {
  const bool running = std::holds_alternative<Running>(session.state());
  if (running != std::exchange(running_, running)) {
    running_long_ = false;
    running_timer_.cancel();
    if (running) {
      running_timer_.start(outdated_grace, [this] {
        running_long_ = true;
        on_state();
        changed();
      });
    }
  }
  view.follow(running_long_);
  const Stop* const stop = view.stop();
  if (stop == nullptr) report.reset();
  if (stop == nullptr || std::exchange(reported_stop_, view.stop_number()) == view.stop_number()) return;
  report = stop->report;
  if (status_message && status_message->color == Color::plain && !is_dump())
    status_message.reset();  // It was about the previous stop.
  // A dump taken at a breakpoint has a report too, but nothing has gone wrong.
  if (report && stop->kind != StopKind::breakpoint && report->kind != ReportKind::breakpoint) show_report(report);
}

void Model::show_report(std::shared_ptr<const Report> shown) {
  report = std::move(shown);
  raise(PaneId::diagnosis);
  if (report->hang || preferences.arrangement.zoomed) activate(PaneId::diagnosis);
}

void Model::tell(std::string text, Color color) {
  status_message = {std::move(text), color};
  changed();
}

void Model::show_error(const std::string& error) {
  add_lines(log, styled(error, Style::bad));
  tell(error, Color::bad);
}

void Model::run(std::string command, Echo echo) {
  if (echo == Echo::none && queue_.waiting() >= most_queued_keys) return;
  perform([this, command = std::move(command), echo] { execute(command, echo); });
}

void Model::perform(std::function<void()> job) {
  if (running_long_) {
    tell("The program is running. Ctrl-C stops it.", Color::warning);
  } else {
    enqueue(std::move(job));
  }
}

void Model::enqueue(std::function<void()> job) {
  if (!busy()) {
    busy_timer_.start(outdated_grace / 2, [this] {
      busy_long_ = true;
      changed();
    });
  }
  queue_.add([this, job = std::move(job)] {
    try {
      job();
    } catch (const std::exception& error) {
      show_error(error.what());
    }
    on_state();
    if (after_job) after_job();
  });
}

void Model::finish_job() {
  if (!busy()) {
    busy_long_ = false;
    busy_timer_.cancel();
  }
  changed();
}

Outputs Model::execute(const std::string& command, Echo echo) {
  activity_ = command;
  if (echo == Echo::everything) {
    log.follow_end();
    for (const auto line : split_lines(command))
      log.add({{"> ", strong(Color::accent)}, {std::string(line), strong()}});
    view.forget_sources();
  }
  // A script or a breakpoint's commands may print long before the command ends, or before it fails.
  Outputs outputs;
  interpreter.execute(command, [&](const Output& item) {
    present({outputs.emplace_back(item)}, echo);
    changed();
  });
  on_state();
  return outputs;
}

void Model::present(const Outputs& outputs, Echo echo) {
  on_state();
  for (const auto& item : outputs) {
    const auto* const message = std::get_if<Message>(&item);
    const auto* const stopped = std::get_if<StopShown>(&item);
    const auto* const list = std::get_if<BreakpointList>(&item);
    const bool ended = std::holds_alternative<ExitShown>(item);
    const bool is_news = message != nullptr || ended || (list != nullptr && list->just_set) ||
                         (stopped != nullptr && !stopped->stop.detail.empty() && !stopped->stop.report);
    const bool is_display = std::holds_alternative<PrintedValue>(item) || std::holds_alternative<FoldedValues>(item);
    if (echo == Echo::everything || is_news || is_display) {
      const auto text = output_text(item, log_width);
      add_lines(log, text);
      if (is_news && (echo == Echo::none || ended)) {
        tell(one_paragraph(text), message != nullptr && message->warning ? Color::warning : Color::plain);
      }
    }
    if (ended && !output.empty()) raise(PaneId::output);
    if (const auto* const shown = std::get_if<ReportShown>(&item); shown != nullptr && outputs.size() == 1) {
      if (!shown->json) show_report(shown->report);
    }
    if (const auto* const listing = std::get_if<SourceListing>(&item); listing != nullptr && outputs.size() == 1) {
      const int middle = listing->first_line + static_cast<int>(listing->lines.size()) / 2;
      if (listing->lines.size() > 1) wanted_source = Frame{.file = listing->file, .line = middle};
    }
  }
}

void Model::interrupt() { queue_.interrupt(); }

void Model::stop_work() {
  fetcher.cancel();
  queue_.cancel();
}

}  // namespace warpsight::console
