#pragma once

// A recording's container: a line that names the format, then one zstd stream of events. The stream is flushed often,
// so a file that was cut short holds every event up to the cut. docs/formats.md has the layout.

#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace warpsight::recording {

constexpr int format_version = 1;
constexpr std::string_view recording_extension = ".recording";
constexpr std::size_t max_unpacked_size = std::size_t{1} << 30;

// By content.
bool is_recording(const Path& path);

class EventWriter {
 public:
  // Replaces a recording or an empty file, and refuses any other.
  explicit EventWriter(const Path& path);
  ~EventWriter();
  EventWriter(const EventWriter&) = delete;
  EventWriter& operator=(const EventWriter&) = delete;

  // These fail when the disk is full, or at the size limit. What was flushed before stays readable.
  void write(std::string_view type, std::initializer_list<std::string_view> fields);
  void flush();
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct UnpackedEvents {
  std::string bytes;
  bool complete = false;  // Else its writer never finished it.
};

// Fails for anything but a recording that this version reads, and for a damaged one.
UnpackedEvents unpack_events(std::string_view file, std::size_t limit = max_unpacked_size);

using EventVisitor = std::function<void(std::string_view type, std::span<const std::string_view> fields)>;
// Fails at a malformed event. An unfinished last one is left out.
void visit_events(std::string_view bytes, const EventVisitor& visit);

}  // namespace warpsight::recording
