#include "debugger/recording/recording.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"

namespace warpsight::recording {
namespace {

// Each takes some hundred bytes once it is indexed, however small it was in the file.
constexpr std::size_t most_events = 10'000'000;
constexpr std::size_t most_changed_bytes = max_unpacked_size;

class Indexer {
 public:
  explicit Indexer(Recording& recording) : recording_(recording) {}

  // A later version may add types of event, and fields at the end of these.
  void add(std::string_view type, std::span<const std::string_view> fields) {
    if (++event_count_ > most_events)
      fail("This recording has more than the limit of {} events.", with_commas(most_events));
    type_ = type;
    fields_ = fields;
    auto& timeline = recording_.timeline;
    if (type == "answer") {
      add_answer({text(1), text(2), reply(3)});
    } else if (type == "change") {
      add_changed_answer();
    } else if (type == "action") {
      actions_.push_back(timeline.size());
      timeline.push_back({Happening::Kind::action, number(0), text(2), text(1)});
    } else if (type == "reply") {
      timeline[earlier(actions_, 0)].reply = reply(1);
    } else if (type == "interrupt") {
      timeline.push_back({.kind = Happening::Kind::interrupt, .moment = number(0), .by_user = text(1) == "user"});
    } else if (type == "command") {
      timeline.push_back(
          {.kind = Happening::Kind::command, .moment = number(0), .text = text(1), .steers = text(2) == "steers"});
    } else if (type == "stop") {
      recording_.stops.push_back({number(0), timeline.size(), text(1), parse_image(text(2))});
    } else if (type == "blob") {
      blobs_.push_back(text(0));
    } else if (type == "file") {
      recording_.files[text(1)].push_back({number(0), earlier(blobs_, 2), text(3) == "whole"});
    } else if (type == "listing") {
      recording_.listings[{number(0), text(1)}] = {number(2), text(3)};
    } else if (type == "about") {
      recording_.folder = text(1);
    }
    static constexpr auto plain_kinds =
        std::to_array<std::pair<std::string_view, Happening::Kind>>({{"start", Happening::Kind::start},
                                                                     {"record", Happening::Kind::record},
                                                                     {"output", Happening::Kind::output},
                                                                     {"lost", Happening::Kind::lost}});
    for (const auto& [name, kind] : plain_kinds) {
      if (type == name) timeline.push_back({kind, number(0), text(1)});
    }
  }

 private:
  struct Answer {
    std::string_view context;
    std::string_view query;
    RecordedReply reply;
  };

  void add_answer(const Answer& answer) {
    answers_.push_back(answer);
    recording_.answers[answer.query][{number(0), answer.context}].push_back(answer.reply);
  }

  void add_changed_answer() {
    auto answer = earlier(answers_, 2);
    auto& reply = answer.reply;
    if (!text(1).empty()) answer.context = text(1);
    reply.log = {};
    reply.position = recording_.timeline.size();
    const auto size = reply.result.size() + 1 + reply.output.size();
    const auto at_start = number(3);
    const auto at_end = number(4);
    if (at_start > size || at_end > size - at_start) refuse();
    if (at_start + at_end < size || !text(5).empty()) {
      auto changed = fmt::format("{}\n{}", reply.result, reply.output);
      changed.replace(at_start, size - at_start - at_end, text(5));
      changed_bytes_ += changed.size();
      if (changed_bytes_ > most_changed_bytes)
        fail("This recording's answers are larger than the limit of {}.", byte_size(most_changed_bytes));
      const std::string_view kept = *recording_.changed_replies.emplace_back(std::make_shared<std::string>(changed));
      const auto line_end = kept.find('\n');
      if (line_end == std::string_view::npos) refuse();
      reply.result = kept.substr(0, line_end);
      reply.output = kept.substr(line_end + 1);
    }
    add_answer(answer);
  }

  [[noreturn]] void refuse() const {
    fail("This recording is damaged: event {}, of type '{}', is malformed.", event_count_, type_);
  }

  std::string_view text(std::size_t field) const {
    if (field >= fields_.size()) refuse();
    return fields_[field];
  }

  std::uint64_t number(std::size_t field) const {
    const auto value = parse_unsigned(text(field));
    if (!value) refuse();
    return *value;
  }

  template <class T>
  T earlier(const std::vector<T>& known, std::size_t field) const {
    if (number(field) >= known.size()) refuse();
    return known[number(field)];
  }

  RecordedReply reply(std::size_t first) const {
    return {text(first), text(first + 1), text(first + 2), recording_.timeline.size()};
  }

  Recording& recording_;
  std::string_view type_;
  std::span<const std::string_view> fields_;
  std::size_t event_count_ = 0;
  std::size_t changed_bytes_ = 0;
  std::vector<Answer> answers_;
  std::vector<std::size_t> actions_;
  std::vector<std::string_view> blobs_;
};

}  // namespace

std::string context_key(const Context& context) {
  return std::visit(
      Overloaded{[](const NoFocus&) { return std::string("any"); },
                 [&](const HostFocus& host) { return fmt::format("host {} frame {}", host.thread, context.frame); },
                 [&](const GpuFocus& gpu) {
                   return fmt::format("gpu {} {} {} {} frame {}", number(gpu.slot.device), number(gpu.slot.sm),
                                      number(gpu.slot.warp), number(gpu.lane), context.frame);
                 }},
      context.focus);
}

Recording index_events(UnpackedEvents events) {
  Recording recording{.bytes = std::make_shared<const std::string>(std::move(events.bytes)),
                      .complete = events.complete};
  Indexer indexer(recording);
  visit_events(*recording.bytes, [&](std::string_view type, auto fields) { indexer.add(type, fields); });
  return recording;
}

Recording read_recording(const Path& path) {
  const auto file = read_file(path);
  try {
    return index_events(unpack_events(file));
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace warpsight::recording
