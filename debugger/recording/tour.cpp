#include "debugger/recording/tour.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::recording {
namespace {

std::string summary_of(const SessionImage& image) {
  if (const auto* const exit = std::get_if<Exited>(&image.state)) {
    return "exit " + (exit->code ? std::to_string(*exit->code) : exit->signal);
  }
  const auto& stop = std::get<Stopped>(image.state).stop;
  auto text = std::string(image.report_kind ? name_of(*image.report_kind) : name_of(stop.kind));
  if (!place(stop.place).empty()) text += " at " + place(stop.place);
  if (const auto* const gpu = std::get_if<GpuFocus>(&stop.focus)) {
    text += fmt::format(", block {} thread {}", to_string(gpu->block), to_string(gpu->thread));
  }
  return text;
}

std::string cause_of(const RecordedStop& stop) {
  return stop.command.empty() ? "" : fmt::format(", after '{}'", stop.command.substr(0, stop.command.find('\n')));
}

}  // namespace

Tour::Tour(const Path& path) : recording_(read_recording(path)) {
  if (!recording_.stops.empty()) return;
  fail("{}: This recording {} before the program first stopped, so there is nothing to look at.", path.string(),
       recording_.complete ? "ends" : "was cut short");
}

SessionOptions Tour::session_options() {
  return replay_options(recording_, answers_,
                        [this](const std::vector<std::string>& /*flags*/, const Backend::Events&) {
                          return std::make_unique<RecordedBackend>(answers_);
                        });
}

void Tour::guide(Interpreter& interpreter) {
  interpreter_ = &interpreter;
  use_recorded_listings(interpreter.session(), recording_);
  interpreter.add({.name = "next-stop",
                   .aliases = {"ns"},
                   .usage = "[COUNT]",
                   .summary = "Go to the recording's next stop",
                   .repeat = Repeat::same,
                   .run = [this](const Call& call) { return go_by(call.arguments, true); }});
  interpreter.add({.name = "previous-stop",
                   .aliases = {"ps", "reverse-continue", "rc", "reverse-next", "reverse-step"},
                   .usage = "[COUNT]",
                   .summary = "Go back to the recording's previous stop",
                   .repeat = Repeat::same,
                   .run = [this](const Call& call) { return go_by(call.arguments, false); }});
  interpreter.add({.name = "goto-stop",
                   .usage = "NUMBER",
                   .summary = "Go to that stop of the recording",
                   .run = [this](const Call& call) {
                     const auto number = parse_unsigned(call.arguments).value_or(0);
                     if (number < 1 || number > recording_.stops.size())
                       fail("Stops run from 1 to {}.", recording_.stops.size());
                     return go_to(number - 1);
                   }});
  interpreter.add({.name = "stops",
                   .summary = "List the recording's stops, and the commands typed at each",
                   .run = [this](const Call&) { return list_stops(); }});
  interpreter.add({.name = "program-output",
                   .summary = "Show what the program had printed by this stop",
                   .run = [this](const Call&) -> Outputs {
                     auto text = output_between(0, recording_.stops[stop_].position);
                     std::erase(text, '\r');
                     return {Message{text.empty() ? "It had printed nothing." : text}};
                   }});
  for (const std::string_view name :
       {"run", "start", "continue", "next", "step", "nexti", "stepi", "finish", "until", "advance"}) {
    const auto* const live = interpreter.find(name);
    if (live == nullptr) continue;
    const bool restarts = name == "run" || name == "start";
    auto command = *live;
    command.summary =
        restarts ? "Go to the recording's first stop" : "Go to the recording's next stop, whatever led to it";
    command.usage.clear();
    command.examples.clear();
    command.run = [this, restarts](const Call&) { return restarts ? go_to(0) : go_by("", true); };
    interpreter.add(std::move(command));
  }
}

Outputs Tour::begin() {
  auto outputs = go_to(0);
  outputs.insert(outputs.begin(),
                 Message{fmt::format("A recording with {}. 'stops' lists them; 'next-stop' and 'previous-stop' move.",
                                     counted(recording_.stops.size(), "stop"))});
  if (!recording_.complete)
    outputs.emplace_back(Message{"This recording was cut short. It holds what was written until then.", true});
  return outputs;
}

bool Tour::leave_exit() {
  while (stop_ > 0 && interpreter_->session().stop() == nullptr) go_to(stop_ - 1);
  return interpreter_->session().stop() != nullptr;
}

Outputs Tour::go_by(std::string_view count, bool forwards) {
  const auto steps = count.empty() ? 1 : parse_unsigned(count).value_or(0);
  if (steps == 0) fail("'{}' is not a count.", count);
  const auto room = forwards ? recording_.stops.size() - 1 - stop_ : stop_;
  if (room == 0) fail("This is the recording's {} stop.", forwards ? "last" : "first");
  return go_to(forwards ? stop_ + std::min(steps, room) : stop_ - std::min(steps, room));
}

Outputs Tour::go_to(std::size_t stop) {
  stop_ = stop;
  const auto& recorded = recording_.stops[stop];
  // A recording may come from anyone, so its control characters must not reach the terminal.
  auto output = output_between(output_shown_, recorded.position);
  std::erase(output, '\r');
  output = printable(output);
  output_shown_ = std::max(output_shown_, recorded.position);
  answers_.move_to(recorded.moment);
  interpreter_->session().restore(recorded.image, output);
  auto outputs = interpreter_->show_state();
  outputs.insert(outputs.begin(),
                 Message{fmt::format("Stop {} of {}{}", stop + 1, recording_.stops.size(), cause_of(recorded))});
  return outputs;
}

Outputs Tour::list_stops() const {
  const auto& stops = recording_.stops;
  std::string text;
  for (std::size_t at = 0; at < stops.size(); ++at) {
    text += fmt::format("{} {:>2}  {}{}\n", at == stop_ ? '*' : ' ', at + 1, summary_of(stops[at].image),
                        cause_of(stops[at]));
    const auto end = at + 1 < stops.size() ? stops[at + 1].position : recording_.timeline.size();
    for (auto position = stops[at].position; position < end; ++position) {
      const auto& happening = recording_.timeline[position];
      if (happening.kind != Happening::Kind::command || happening.moment != stops[at].moment || happening.text.empty())
        continue;
      text += fmt::format("        {}\n", happening.text.substr(0, happening.text.find('\n')));
    }
  }
  return {Message{text}};
}

std::string Tour::output_between(std::size_t first, std::size_t end) const {
  std::string text;
  for (auto at = first; at < end; ++at) {
    if (recording_.timeline[at].kind == Happening::Kind::output) text += recording_.timeline[at].text;
  }
  return text;
}

}  // namespace warpsight::recording
