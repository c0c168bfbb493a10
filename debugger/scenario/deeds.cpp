#include "debugger/scenario/deeds.hpp"

#include <zstd.h>

#include "debugger/recording/state_json.hpp"

namespace warpsight::scenario {
namespace {

using recording::Json;
using recording::list_in;
using recording::list_json;

constexpr std::size_t batch_size = 32 << 10;

Json finding_json(const Finding& finding) {
  return {finding.kind, finding.has_one_culprit, list_json(finding.groups, [](const Finding::Waiters& group) {
            return Json{group.state, group.thread_count, recording::frame_json(group.place)};
          })};
}

Finding finding_from(const Json& json) {
  return {json.at(0), json.at(1), list_in(json.at(2), [](const Json& group) {
            return Finding::Waiters{group.at(0), group.at(1), recording::frame_in(group.at(2))};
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

Json deed_json(const Deed& deed) {
  const auto printed = [](const PrintedValue& value) { return Json::array({value.expression, value.value}); };
  Json json{{"command", deed.command},
            {"target", recording::target_json(deed.target)},
            {"focus", recording::focus_json(deed.focus)},
            {"values", list_json(deed.values, printed)},
            {"lanes", list_json(deed.lane_values, folded_json)},
            {"output", deed.last_output}};
  if (deed.stop) json["stop"] = recording::stop_json(*deed.stop);
  if (deed.finding) json["finding"] = finding_json(*deed.finding);
  if (deed.exit) json["exit"] = recording::exit_json(*deed.exit);
  if (deed.interrupted_after) json["interrupted"] = deed.interrupted_after->count();
  if (deed.new_breakpoint) json["breakpoint"] = recording::breakpoint_json(*deed.new_breakpoint);
  return json;
}

Deed deed_from(const Json& json) {
  const auto printed = [](const Json& value) { return PrintedValue{.expression = value.at(0), .value = value.at(1)}; };
  Deed deed{.command = json.at("command"),
            .target = recording::target_in(json.at("target")),
            .focus = recording::focus_in(json.at("focus")),
            .values = list_in(json.at("values"), printed),
            .lane_values = list_in(json.at("lanes"), folded_from),
            .last_output = json.at("output")};
  if (json.contains("stop")) deed.stop = recording::stop_in(json["stop"]);
  if (json.contains("finding")) deed.finding = finding_from(json["finding"]);
  if (json.contains("exit")) deed.exit = recording::exit_in(json["exit"]);
  if (json.contains("interrupted")) deed.interrupted_after = Duration(json["interrupted"].get<Duration::rep>());
  if (json.contains("breakpoint")) deed.new_breakpoint = recording::breakpoint_in(json["breakpoint"]);
  return deed;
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

Finding finding_in(const Report& report) {
  constexpr std::size_t most_groups = 8;
  Finding finding{report.kind, report.culprit && report.culprit->threads.size() == 1};
  if (!report.hang || report.hang->groups.size() > most_groups) return finding;
  for (const auto& group : report.hang->groups) {
    const auto* const frame = leading_frame(group.frames);
    finding.groups.push_back({group.state, group.thread_count, frame != nullptr ? *frame : Frame{}});
  }
  return finding;
}

// As CBOR, which unlike JSON's text takes bytes that aren't UTF-8.
void PackedDeeds::add(const Deed& deed) {
  Json::to_cbor(deed_json(deed), latest_);
  ++size_;
  if (latest_.size() < batch_size) return;
  batches_.push_back(compressed(latest_));
  latest_.clear();
}

std::vector<Deed> PackedDeeds::unpack() const {
  constexpr char array_start = '\x9f';
  constexpr char array_end = '\xff';
  std::vector<Deed> deeds;
  deeds.reserve(size_);
  const auto take = [&](const std::string& batch) {
    for (const auto& json : Json::from_cbor(array_start + batch + array_end)) deeds.push_back(deed_from(json));
  };
  for (const auto& batch : batches_) take(decompressed(batch));
  take(latest_);
  return deeds;
}

}  // namespace warpsight::scenario
