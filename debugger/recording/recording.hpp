#pragma once

// A recording, read and indexed.
//
// A moment is a time in which no value changes: a new one begins with each resume, stop and write. An answer belongs
// to a moment, a thread and frame, and a query, so answers can be asked for in any order. Only what steers the program
// has an order, and that is the timeline.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "debugger/recording/event_file.hpp"
#include "debugger/session/session_image.hpp"
#include "debugger/targets/backend.hpp"
#include "mi_client/command.hpp"
#include "mi_client/record.hpp"

namespace warpsight::recording {

using Moment = std::uint64_t;

// "gpu 0 124 3 6 frame 0", "host 1 frame 2", "any"
std::string context_key(const Context& context);

// A stop or an exit as JSON, and back. Reading fails for what is not one.
std::string image_json(const SessionImage& image);
SessionImage parse_image(std::string_view json);

struct RecordedReply {
  std::string_view result;
  std::string_view output;
  std::string_view log;
  std::size_t position = 0;  // In the timeline.

  mi::Reply parse() const { return {mi::Record::parse(result), std::string(output), std::string(log)}; }
};

struct Happening {
  enum class Kind { start, action, record, output, interrupt, lost, command };

  Kind kind = Kind::output;
  Moment moment = 0;  // Once it has happened.
  std::string_view text;
  std::string_view context;            // Of an action.
  std::optional<RecordedReply> reply;  // Of an action, unless the recording ends first.
  bool by_user = false;                // Of an interrupt.
  bool steers = false;                 // Of a command, which follows what it caused: it bears on how the program runs.
};

inline bool is_steering(const Happening& happening) {
  return happening.kind == Happening::Kind::command && happening.steers;
}

// A stop, or an exit, that the user saw.
struct RecordedStop {
  Moment moment = 0;
  std::size_t position = 0;  // In the timeline.
  std::string_view command;  // That led to it.
  SessionImage image;
};

struct RecordedFile {
  Moment moment = 0;
  std::string_view bytes;
  bool whole = true;
};

struct RecordedListing {
  std::uint64_t start = 0;
  std::string_view lines;
};

// Its views last as long as it does.
struct Recording {
  // By the query, then the moment and the context's key.
  using Answers = std::map<std::pair<Moment, std::string_view>, std::vector<RecordedReply>>;

  std::shared_ptr<const std::string> bytes;
  std::vector<std::shared_ptr<const std::string>> changed_replies;  // Those that the file has only as changes.
  bool complete = false;
  std::string_view folder;  // Its maker's working folder.
  std::vector<Happening> timeline;
  std::vector<RecordedStop> stops;
  std::map<std::string_view, Answers> answers;
  std::map<std::string_view, std::vector<RecordedFile>> files;
  std::map<std::pair<std::uint64_t, std::string_view>, RecordedListing> listings;  // By architecture and code.
};

Recording index_events(UnpackedEvents events);
// Failures start with the path.
Recording read_recording(const Path& path);

}  // namespace warpsight::recording
