#include "debugger/scenario/journal_entry.hpp"

#include <zstd.h>

#include "debugger/recording/state_json.hpp"

namespace warpsight::scenario {
namespace {

using recording::Json;
using recording::list_in;
using recording::list_json;

constexpr std::size_t batch_size = 32 << 10;

Json summary_json(const ReportSummary& summary) {
  return {summary.kind, summary.has_one_culprit, list_json(summary.groups, [](const ReportSummary::Group& group) {
            return Json{group.state, group.thread_count, recording::frame_json(group.place)};
          })};
}

ReportSummary summary_from(const Json& json) {
  return {json.at(0), json.at(1), list_in(json.at(2), [](const Json& group) {
            return ReportSummary::Group{group.at(0), group.at(1), recording::frame_in(group.at(2))};
          })};
}

Json folded_json(const FoldedValues& values) {
  return {values.expression, values.whole_block, recording::triple_json(values.block_size), values.first_thread,
          list_json(values.folds, [](const Fold& fold) {
            return Json{fold.positions, fold.first, fold.last, fold.step, fold.failed};
          })};
}

FoldedValues folded_from(const Json& json) {
  return {.expression = json.at(0),
          .whole_block = json.at(1),
          .block_size = recording::triple_in<Extent>(json.at(2)),
          .first_thread = json.at(3),
          .folds = list_in(json.at(4), [](const Json& fold) {
            return Fold{fold.at(0), fold.at(1), fold.at(2), fold.at(3), fold.at(4)};
          })};
}

Json entry_json(const JournalEntry& entry) {
  const auto printed = [](const PrintedValue& value) { return Json::array({value.expression, value.value}); };
  Json json{{"command", entry.command},
            {"target", recording::target_json(entry.target)},
            {"focus", recording::focus_json(entry.focus)},
            {"values", list_json(entry.values, printed)},
            {"lanes", list_json(entry.lane_values, folded_json)},
            {"output", entry.last_output}};
  if (entry.stop) json["stop"] = recording::stop_json(*entry.stop);
  if (entry.summary) json["summary"] = summary_json(*entry.summary);
  if (entry.exit) json["exit"] = recording::exit_json(*entry.exit);
  if (entry.interrupted_after) json["interrupted"] = entry.interrupted_after->count();
  if (entry.new_breakpoint) json["breakpoint"] = recording::breakpoint_json(*entry.new_breakpoint);
  return json;
}

JournalEntry entry_from(const Json& json) {
  const auto printed = [](const Json& value) { return PrintedValue{.expression = value.at(0), .value = value.at(1)}; };
  JournalEntry entry{.command = json.at("command"),
                     .target = recording::target_in(json.at("target")),
                     .focus = recording::focus_in(json.at("focus")),
                     .values = list_in(json.at("values"), printed),
                     .lane_values = list_in(json.at("lanes"), folded_from),
                     .last_output = json.at("output")};
  if (json.contains("stop")) entry.stop = recording::stop_in(json["stop"]);
  if (json.contains("summary")) entry.summary = summary_from(json["summary"]);
  if (json.contains("exit")) entry.exit = recording::exit_in(json["exit"]);
  if (json.contains("interrupted")) entry.interrupted_after = Duration(json["interrupted"].get<Duration::rep>());
  if (json.contains("breakpoint")) entry.new_breakpoint = recording::breakpoint_in(json["breakpoint"]);
  return entry;
}

std::size_t zstd_checked(std::size_t size) {
  if (ZSTD_isError(size) != 0) fail("Can't keep this session's commands: {}", ZSTD_getErrorName(size));
  return size;
}

std::string compressed(std::string_view bytes) {
  std::string room(ZSTD_compressBound(bytes.size()), '\0');
  return room.substr(0, zstd_checked(ZSTD_compress(room.data(), room.size(), bytes.data(), bytes.size(), 1)));
}

std::string decompressed(std::string_view packed) {
  std::string bytes(ZSTD_getFrameContentSize(packed.data(), packed.size()), '\0');
  zstd_checked(ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()));
  return bytes;
}

}  // namespace

ReportSummary summarize(const Report& report) {
  constexpr std::size_t most_groups = 8;
  ReportSummary summary{report.kind, report.culprit && report.culprit->threads.size() == 1};
  if (!report.hang || report.hang->groups.size() > most_groups) return summary;
  for (const auto& group : report.hang->groups) {
    const auto* const frame = leading_frame(group.frames);
    summary.groups.push_back({group.state, group.thread_count, frame != nullptr ? *frame : Frame{}});
  }
  return summary;
}

// Entries are stored as CBOR, which unlike JSON text can hold bytes that aren't UTF-8.
void PackedJournal::add(const JournalEntry& entry) {
  Json::to_cbor(entry_json(entry), latest_);
  ++size_;
  if (latest_.size() < batch_size) return;
  batches_.push_back(compressed(latest_));
  latest_.clear();
}

std::vector<JournalEntry> PackedJournal::unpack() const {
  constexpr char array_start = '\x9f';
  constexpr char array_end = '\xff';
  std::vector<JournalEntry> entries;
  entries.reserve(size_);
  const auto take = [&](const std::string& batch) {
    for (const auto& json : Json::from_cbor(array_start + batch + array_end)) entries.push_back(entry_from(json));
  };
  for (const auto& batch : batches_) take(decompressed(batch));
  take(latest_);
  return entries;
}

}  // namespace warpsight::scenario
