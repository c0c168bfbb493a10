#include "debugger/json/command_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/overloaded.hpp"
#include "debugger/commands/tool_result.hpp"
#include "debugger/json/inspect_json.hpp"
#include "debugger/json/json_document.hpp"
#include "debugger/json/profile_json.hpp"
#include "debugger/json/report_json.hpp"

namespace warpsight {
namespace output_fields {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class Tag>
Json xyz(Triple<Tag> triple) {
  return {triple.x, triple.y, triple.z};
}

template <class Items, class Convert>
Json list_of(const Items& items, Convert convert) {
  auto array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json focus_fields(const Focus& focus) {
  return std::visit(
      Overloaded{[](NoFocus) { return Json(); }, [](HostFocus host) { return Json{{"host_thread", host.thread}}; },
                 [](const GpuFocus& gpu) {
                   return Json{{"kernel", number(gpu.kernel)},      {"grid", number(gpu.grid)},
                               {"block", xyz(gpu.block)},           {"thread", xyz(gpu.thread)},
                               {"device", number(gpu.slot.device)}, {"sm", number(gpu.slot.sm)},
                               {"warp", number(gpu.slot.warp)},     {"lane", number(gpu.lane)}};
                 }},
      focus);
}

Json stop_fields(const Stop& stop) {
  return {
      {"kind", "stop"},
      {"reason", name_of(stop.kind)},
      {"focus", focus_fields(stop.focus)},
      {"frame", frame_json(stop.place)},
      {"breakpoint", json_or_null(stop.breakpoint)},
      {"detail", text_or_null(stop.detail)},
      {"launch_number", stop.launch && stop.launch->least == stop.launch->greatest ? Json(stop.launch->least) : Json()},
      {"report", stop.report ? report_json(*stop.report) : Json()}};
}

Json breakpoint_fields(const Breakpoint& breakpoint) {
  using Kind = BreakpointRequest::Kind;
  const auto& request = breakpoint.request;
  return {{"number", breakpoint.number},
          {"type", request.kind == Kind::other ? breakpoint.type : (request.kind == Kind::launch ? "launch" : "code")},
          {"location", text_or_null(request.location)},
          {"launch_number", json_or_null(request.launch_number)},
          {"when_done", request.when_done},
          {"condition", text_or_null(request.condition)},
          {"block", request.block ? xyz(*request.block) : Json()},
          {"thread", request.thread ? xyz(*request.thread) : Json()},
          {"enabled", request.enabled},
          {"temporary", request.temporary},
          {"places", list_of(breakpoint.places, frame_json)},
          {"hits", breakpoint.hits},
          {"ignore_count", breakpoint.ignore_count},
          {"commands", breakpoint.commands}};
}

Json oddity_name(Oddity oddity) {
  switch (oddity) {
    case Oddity::not_a_number: return "nan";
    case Oddity::infinite: return "infinite";
    case Oddity::odd_one_out: return "odd_one_out";
    case Oddity::none: break;
  }
  return {};
}

// One overload for each alternative of Output.

Json fields(const Message& message) { return {{"kind", "text"}, {"text", message.text}, {"warning", message.warning}}; }

Json fields(const SourceListing& listing) {
  return {{"kind", "source"},
          {"file", listing.file},
          {"first_line", listing.first_line},
          {"lines", listing.lines},
          {"current_line", json_or_null(listing.current_line)}};
}

Json fields(const StopShown& shown) { return stop_fields(shown.stop); }

Json fields(const ExitShown& shown) {
  return {{"kind", "exit"},
          {"code", json_or_null(shown.exit.code)},
          {"signal", text_or_null(shown.exit.signal)},
          {"passed_trap_count", shown.exit.passed_trap_count},
          {"passed_traps", list_of(shown.exit.passed_traps, stop_fields)}};
}

Json fields(const ReportShown& shown) { return {{"kind", "report"}, {"report", report_json(*shown.report)}}; }

Json fields(const FocusShown& shown) { return {{"kind", "focus"}, {"focus", focus_fields(shown.focus)}}; }

Json fields(const Backtrace& backtrace) {
  auto frames = list_of(backtrace.frames, frame_json);
  for (int level = backtrace.first_level; auto& frame : frames) frame["level"] = level++;
  return {{"kind", "frames"}, {"frames", std::move(frames)}};
}

Json fields(const PrintedValue& printed) {
  return {{"kind", "value"},
          {"value", printed.value},
          {"type", text_or_null(printed.type)},
          {"label", printed.label},
          {"expression", text_or_null(printed.expression)}};
}

Json fields(const FoldedValues& values) {
  auto threads = Json::array();
  for (const auto& [position, text, failed] : values.values) {
    const auto fold = std::ranges::find_if(
        values.folds, [&](const Fold& each) { return std::ranges::binary_search(each.positions, position); });
    const auto index = values.first_thread + position;
    threads.push_back({{"thread", xyz(from_linear<ThreadIndex>(index, values.block_size))},
                       {"lane", index % lanes_per_warp},
                       {"active", std::ranges::count(values.inactive, position) == 0},
                       {"value", failed ? Json() : Json(text)},
                       {"error", failed ? Json(text) : Json()},
                       {"flag", oddity_name(fold != values.folds.end() ? fold->oddity : Oddity::none)}});
  }
  return {{"kind", "values"},
          {"expression", values.expression},
          {"block", xyz(values.focus.block)},
          {"threads", std::move(threads)}};
}

Json fields(const RegisterTable& table) {
  auto threads = Json::array();
  for (std::size_t row = 0; row < table.values.size(); ++row) {
    auto registers = Json::object();
    for (std::size_t at = 0; at < table.names.size(); ++at) {
      registers[to_string(table.names[at])] = json_or_null(table.values[row][at]);
    }
    threads.push_back(
        {{"lane", table.lanes.empty() ? Json() : Json(number(table.lanes[row]))}, {"registers", std::move(registers)}});
  }
  return {{"kind", "registers"}, {"threads", std::move(threads)}};
}

Json fields(const MemoryTable& memory) {
  auto values = Json::array();
  const std::size_t size = memory.format.size;
  for (std::size_t offset = 0; offset + size <= memory.bytes.size(); offset += size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &memory.bytes[offset], size);
    values.push_back(format_number(bits, memory.format));
  }
  return {{"kind", "memory"},
          {"space", memory.is_on_host ? "host" : name_of(memory.start.space)},
          {"address", fmt::format("{:#x}", memory.start.address)},
          {"type", name_of(memory.format)},
          {"columns", memory.columns},
          {"values", std::move(values)}};
}

Json fields(const BreakpointList& list) {
  return {{"kind", "breakpoints"}, {"breakpoints", list_of(list.breakpoints, breakpoint_fields)}};
}

Json fields(const HelpPage& page) {
  const auto entry = [](const HelpPage::Entry& each) { return Json{{"usage", each.usage}, {"summary", each.summary}}; };
  return {{"kind", "help"}, {"title", page.title}, {"text", page.text}, {"entries", list_of(page.entries, entry)}};
}

Json datum_json(const Datum& datum) {
  // JSON has no NaN or infinity, and null would mean that the value is unknown.
  return std::visit(
      Overloaded{[](std::monostate) { return Json(); },
                 [](double real) { return std::isfinite(real) ? Json(real) : Json(fmt::to_string(real)); },
                 [](const auto& value) { return Json(value); }},
      datum);
}

Json fields(const Table& table) {
  const auto row_json = [&](const std::vector<Datum>& row) {
    auto json = Json::object();
    for (std::size_t at = 0; at < row.size(); ++at) json[table.columns.at(at)] = datum_json(row[at]);
    return json;
  };
  return {{"kind", table.kind}, {"rows", list_of(table.rows, row_json)}};
}

Json fields(const Summary& summary) {
  Json json{{"kind", summary.kind}, {"text", summary.text}};
  for (const auto& [name, datum] : summary.fields) json[name] = datum_json(datum);
  return json;
}

Json fields(const ToolShown& shown) {
  const auto with_kind = [](std::string_view kind, const Json& document) {
    Json json{{"kind", kind}};
    json.update(document);
    return json;
  };
  return std::visit(Overloaded{[&](const Inspection& it) { return with_kind("inspection", inspection_json(it)); },
                               [&](const CodeListing& it) { return with_kind("code", code_listing_json(it)); },
                               [&](const GpuProfile& it) { return with_kind("profile", gpu_profile_json(it)); },
                               [&](const HostProfile& it) { return with_kind("profile", host_profile_json(it)); }},
                    shown.result->value);
}

// Where the program ended up matters most, then any typed output, then text.
int importance(const Output& output) {
  if (std::holds_alternative<StopShown>(output) || std::holds_alternative<ExitShown>(output)) return 2;
  return std::holds_alternative<Message>(output) ? 0 : 1;
}

// The most important output, with the others under "more".
Json result(const Outputs& outputs) {
  const auto repeats_stop_report = [&](const Output& output) {
    const auto* const shown = std::get_if<ReportShown>(&output);
    return shown != nullptr && std::ranges::any_of(outputs, [&](const Output& other) {
             const auto* const stopped = std::get_if<StopShown>(&other);
             return stopped != nullptr && stopped->stop.report == shown->report;
           });
  };
  const auto convert = [](const Output& output) { return std::visit([](auto& it) { return fields(it); }, output); };
  const Output* main = nullptr;
  for (const auto& output : outputs) {
    if (main == nullptr || importance(output) > importance(*main) || importance(output) == 2) main = &output;
  }
  auto json = main != nullptr ? convert(*main) : Json{{"kind", "none"}};
  json["more"] = Json::array();
  for (const auto& output : outputs) {
    if (&output != main && !repeats_stop_report(output)) json["more"].push_back(convert(output));
  }
  return json;
}

}  // namespace
}  // namespace output_fields

std::string command_json_line(const CommandRecord& record) {
  nlohmann::ordered_json json{{"command", record.command}, {"ok", !record.error}};
  if (record.error) json["error"] = *record.error;
  if (!record.error || !record.outputs.empty()) json["result"] = output_fields::result(record.outputs);
  if (!record.program_output.empty()) json["output"] = record.program_output;
  if (!record.notices.empty()) json["notices"] = record.notices;
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace warpsight
