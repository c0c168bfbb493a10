#include "debugger/targets/stop_records.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"

namespace warpsight::gdb {
namespace {

constexpr std::string_view exception_prefix = "CUDA_EXCEPTION_";

StopCause cause_of(const mi::Record& record) {
  StopCause cause{.focus = dialect::gpu_focus(record["CudaFocus"]), .error_pc = record["pc"].number()};
  const auto signal = record["signal-name"].text();
  if (signal.starts_with(exception_prefix)) {
    // The name comes first, since the signals 17 and 18 have each other's numbers.
    cause.exception = dialect::exception_code(record["signal-meaning"].text());
    if (!cause.exception) cause.exception = parse_unsigned(signal.substr(exception_prefix.size()));
  }
  cause.broken = !cause.exception && (signal.empty() || signal == "SIGTRAP");
  return cause;
}

StopKind kind_of(const mi::Record& record, const StopCause& cause) {
  const auto reason = record["reason"].text();
  const auto signal = record["signal-name"].text();
  if (reason == "breakpoint-hit") return record["bkptno"] ? StopKind::breakpoint : StopKind::launch;
  if (contains(reason, "watchpoint")) return StopKind::watchpoint;
  if (reason != "signal-received") return record["bkptno"] ? StopKind::breakpoint : StopKind::step;
  if (cause.exception)
    return cause.exception == dialect::exception_code("Warp Assert") ? StopKind::assertion : StopKind::fault;
  if (signal == "SIGTRAP" && cause.focus) return StopKind::trap;
  if (signal == "SIGINT" || signal == "0") return StopKind::interrupt;
  return signal == "CUDA API ERROR" ? StopKind::api_error : StopKind::signal;
}

std::string detail_of(const mi::Record& record, StopKind kind) {
  if (kind == StopKind::api_error) return record["signal-meaning"].string();
  if (kind == StopKind::signal || kind == StopKind::fault) {
    return fmt::format("{}, {}", record["signal-name"].text(), record["signal-meaning"].text());
  }
  if (record["return-value"]) {
    return fmt::format("Value returned is {} = {}", record["gdb-result-var"].text(), record["return-value"].text());
  }
  if (kind != StopKind::watchpoint) return {};
  const auto value = record["value"];
  if (!value) return "Its expression has gone out of scope, so it is deleted.";
  if (!value["old"]) return fmt::format("Value = {}", value.first().text());
  return fmt::format("Old value = {}\nNew value = {}", value["old"].text(), value["new"].text());
}

std::optional<int> breakpoint_of(const mi::Record& record) {
  for (const auto number : {record["bkptno"], record["wpnum"], record["wpt"]["number"], record["hw-rwpt"]["number"],
                            record["hw-awpt"]["number"]}) {
    if (number) return dialect::id_of<int>(number);
  }
  return std::nullopt;
}

// A kernel's breakpoint is first put on its host stub, disabled and at a wrong line; then at an offset in a cubin that
// is not loaded yet, in a wrong function; then it is pending; and only then right (13.0, hello.mi).
bool is_real_place(mi::Value location, bool is_one_of_many, bool loaded) {
  constexpr Address lowest_load_address = 0x400000;
  const auto address = location["addr"].number();
  const bool on_host_stub = is_one_of_many && location["enabled"].text() != "y";
  return address && !on_host_stub && (!loaded || *address >= lowest_load_address);
}

std::vector<Frame> real_places(mi::Value description, bool loaded) {
  std::vector<Frame> places;
  if (is_real_place(description, false, loaded)) places.push_back(dialect::frame(description));
  for (const auto location : description["locations"]) {
    if (is_real_place(location, true, loaded)) places.push_back(dialect::frame(location));
  }
  return places;
}

}  // namespace

Event read_stop(const mi::Record& record) {
  if (record["reason"].text().starts_with("exited")) {
    if (record["signal-name"]) return ProcessEnded{.signal = record["signal-name"].string()};
    return ProcessEnded{.code = static_cast<int>(std::strtol(record["exit-code"].string().c_str(), nullptr, 8))};
  }
  Halted halted{.cause = cause_of(record), .deletes_breakpoint = record["disp"].text() == "del"};
  auto& stop = halted.stop;
  stop.kind = kind_of(record, halted.cause);
  stop.place = dialect::frame(record["frame"]);
  stop.breakpoint = breakpoint_of(record);
  stop.detail = detail_of(record, stop.kind);
  if (halted.cause.focus) {
    stop.focus = *halted.cause.focus;
  } else if (record["thread-id"]) {
    stop.focus = HostFocus{dialect::id_of<int>(record["thread-id"])};
  }
  return halted;
}

BreakpointStatus read_breakpoint(mi::Value description, bool loaded) {
  BreakpointStatus status{.number = dialect::id_of<int>(description["number"]),
                          .type = description["type"].string(),
                          .location = description[description["what"] ? "what" : "original-location"].string(),
                          .condition = description["cond"].string(),
                          .enabled = description["enabled"].text() == "y",
                          .temporary = description["disp"].text() == "del",
                          .hits = dialect::id_of<int>(description["times"]),
                          .ignore_count = dialect::id_of<int>(description["ignore"]),
                          .places = real_places(description, loaded)};
  for (const auto line : description["script"]) status.script.push_back(line.string());
  return status;
}

}  // namespace warpsight::gdb
