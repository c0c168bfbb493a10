#include "debugger/evidence/evidence.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/dump/dump.hpp"

namespace warpsight {
namespace evidence_format {
namespace {

using Json = nlohmann::json;

constexpr int version = 1;
constexpr std::string_view magic = "warpsight evidence\n";
constexpr std::uint64_t largest_part = std::uint64_t{1} << 30;

// It follows the history and the JSON, and the magic follows it.
struct Sizes {
  std::uint64_t history = 0;
  std::uint64_t json = 0;
};
constexpr std::size_t footer_size = sizeof(Sizes) + magic.size();

// Each of these lists a type's stored fields once, for both writing and reading.
void visit(Frame& frame, auto&& field) {
  field("function", frame.function);
  field("file", frame.file);
  field("line", frame.line);
  field("pc", frame.pc);
  field("inlined", frame.inlined);
}

void visit(HostStack& stack, auto&& field) {
  field("host_frames", stack.host_frames);
  field("python_frames", stack.python_frames);
}

void visit(ThreadState& thread, auto&& field) {
  field("id", thread.id);
  field("stack", thread.stack);
  field("source_line", thread.source_line);
  field("activity", thread.activity);
  field("cuda_call", thread.cuda_call);
  field("stream", thread.stream);
  field("in_callback", thread.in_callback);
  field("holds_gil", thread.holds_gil);
  field("waits_for_gil", thread.waits_for_gil);
}

void visit(QueuedWork& work, auto&& field) {
  field("kind", work.kind);
  field("kernel", work.kernel);
  field("stream", work.stream);
  field("queued_at", work.queued_at);
  field("first_launch", work.first_launch);
  field("in_launch_call", work.in_launch_call);
  field("gets_polled_memory", work.gets_polled_memory);
}

void visit(RunningKernel& kernel, auto&& field) {
  field("name", kernel.name);
  field("launched_at", kernel.launched_at);
  field("source_line", kernel.source_line);
  field("stream", kernel.stream);
  field("stayed", kernel.stayed);
  field("stalled", kernel.stalled);
}

void visit(JobProcess& process, auto&& field) {
  field("host", process.host);
  field("job", process.job);
  field("pid", process.pid);
  field("parent", process.parent);
  field("rank", process.rank);
  field("world_size", process.world_size);
  field("is_helper", process.is_helper);
  field("has_exited", process.has_exited);
  field("is_advancing", process.is_advancing);
  field("seconds_still", process.seconds_still);
  field("gpu_examined", process.gpu_examined);
  field("kernel", process.kernel);
  field("threads", process.threads);
  field("queued", process.queued);
  field("loads_lazily", process.loads_lazily);
}

void visit(MemorySample& sample, auto&& field) {
  field("space", sample.space);
  field("bank", sample.bank);
  field("address", sample.address);
  field("size", sample.size);
  field("bytes", sample.bytes);
}

void visit(SourceLine& line, auto&& field) {
  field("file", line.file);
  field("number", line.number);
  field("text", line.text);
}

void visit(ProgressFinding& finding, auto&& field) {
  field("state", finding.progress);
  field("samples", finding.samples);
  field("seconds", finding.seconds);
}

void visit(Evidence& evidence, auto&& field) {
  field("pid", evidence.pid);
  field("memory", evidence.memory);
  field("source_lines", evidence.source_lines);
  field("progress", evidence.progress);
  field("processes", evidence.processes);
}

// The stored names, in the order of the enumerators.
std::vector<std::string_view> names(Activity /*tag*/) {
  return {"unknown", "running", "sleeping", "transferring", "waiting_for_thread", "waiting_for_process"};
}
std::vector<std::string_view> names(WorkKind /*tag*/) {
  return {"kernel", "copy", "host_function", "event_wait", "value_wait"};
}
std::vector<std::string_view> names(Progress /*tag*/) { return {"unknown", "advancing", "busy", "stalled"}; }
std::vector<std::string_view> names(MemorySpace /*tag*/) {
  return {"global", "shared", "local", "constant", "parameter", "generic"};
}

template <class T>
concept IsOptional = requires(T value) { value.has_value(); };
template <class T>
concept IsList = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
Json to_stored(T& value) {
  if constexpr (IsOptional<T>) {
    return value ? to_stored(*value) : Json();
  } else if constexpr (IsList<T>) {
    auto list = Json::array();
    for (auto& item : value) list.push_back(to_stored(item));
    return list;
  } else if constexpr (std::is_enum_v<T>) {
    return names(value).at(static_cast<std::size_t>(value));
  } else if constexpr (std::is_aggregate_v<T>) {
    auto object = Json::object();
    visit(value, [&](const char* name, auto& field) { object[name] = to_stored(field); });
    return object;
  } else {
    return value;
  }
}

// A field that is absent keeps its default, so that a version can gain fields.
template <class T>
void from_stored(const Json& json, T& value) {
  if constexpr (IsOptional<T>) {
    if (!json.is_null()) from_stored(json, value.emplace());
  } else if constexpr (IsList<T>) {
    for (const auto& item : json.get_ref<const Json::array_t&>()) from_stored(item, value.emplace_back());
  } else if constexpr (std::is_enum_v<T>) {
    const auto known = names(value);
    const auto found = std::ranges::find(known, json.get<std::string>());
    if (found == known.end())
      fail("its evidence is damaged: '{}' is no known value.", printable(json.get<std::string>()));
    value = static_cast<T>(found - known.begin());
  } else if constexpr (std::is_aggregate_v<T>) {
    visit(value, [&](const char* name, auto& field) {
      if (json.contains(name)) from_stored(json[name], field);
    });
  } else {
    if (std::is_integral_v<T> && json.is_number_float()) fail("its evidence is damaged: a count is no whole number.");
    json.get_to(value);
  }
}

std::optional<Sizes> sizes_in_footer(std::string_view bytes) {
  if (bytes.size() < footer_size || !bytes.ends_with(magic)) return std::nullopt;
  Sizes sizes;
  std::memcpy(&sizes, &bytes[bytes.size() - footer_size], sizeof sizes);
  if (sizes.history > largest_part || sizes.json > largest_part) fail("its evidence is damaged: the sizes are wrong.");
  return sizes;
}

std::string bytes_from_hex(std::string_view digits) {
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2)) {
    const auto byte = digits.size() >= 2 ? parse_unsigned(fmt::format("0x{}", digits.substr(0, 2))) : std::nullopt;
    if (!byte) fail("its evidence is damaged: the bytes of memory are not in hexadecimal.");
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

std::string hex_of(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

}  // namespace
}  // namespace evidence_format

std::string write_evidence(const Evidence& evidence) {
  using namespace evidence_format;
  auto stored = evidence;
  for (auto& sample : stored.memory) {
    if (sample.bytes) sample.bytes = hex_of(*sample.bytes);
  }
  auto json = to_stored(stored);
  json["version"] = version;
  // Names come from other people's files, and need not be UTF-8.
  const auto text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  const auto sizes = std::bit_cast<std::array<char, sizeof(Sizes)>>(Sizes{evidence.history.size(), text.size()});
  return evidence.history + text + std::string(sizes.begin(), sizes.end()) + std::string(magic);
}

std::optional<Evidence> read_evidence(std::string_view bytes) try {
  using namespace evidence_format;
  const auto sizes = sizes_in_footer(bytes);
  if (!sizes) return std::nullopt;
  bytes.remove_suffix(footer_size);
  if (sizes->history + sizes->json > bytes.size()) fail("its evidence is cut short.");
  const auto json = Json::parse(bytes.substr(bytes.size() - sizes->json));
  int stored_version = 0;
  from_stored(json.at("version"), stored_version);
  if (stored_version > version) {
    fail("its evidence has version {}, and this warpsight reads up to {}. Use a newer one.", stored_version, version);
  }
  Evidence evidence;
  from_stored(json, evidence);
  evidence.history = bytes.substr(bytes.size() - sizes->json - sizes->history, sizes->history);
  for (auto& sample : evidence.memory) {
    if (sample.bytes) sample.bytes = bytes_from_hex(*sample.bytes);
    if (sample.bytes) sample.size = sample.bytes->size();
  }
  return evidence;
} catch (const nlohmann::json::exception& error) {
  fail("its evidence is damaged: {}.", printable(error.what()));
}

Evidence read_evidence_file(Machine& machine, const std::string& path) {
  const auto bytes = machine.read_file(path, evidence_format::largest_part);
  if (!bytes) fail("there is no such file, or it can't be read.");
  auto evidence = read_evidence(*bytes);
  if (!evidence || evidence->processes.empty()) fail("it is cut short, or is no evidence of warpsight's.");
  return std::move(*evidence);
}

std::optional<Evidence> evidence_in_dump(Snapshot& dump) {
  using namespace evidence_format;
  const auto sizes = sizes_in_footer(last_bytes_of_dump(dump, footer_size));
  return sizes ? read_evidence(last_bytes_of_dump(dump, sizes->history + sizes->json + footer_size)) : std::nullopt;
}

}  // namespace warpsight
