#include "debugger/recording/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "debugger/recording/arithmetic.hpp"
#include "debugger/recording/commands.hpp"
#include "debugger/targets/expressions.hpp"

namespace warpsight::recording {
namespace {

constexpr std::string_view evaluation_query = "-data-evaluate-expression ";
constexpr std::string_view variables_query = "-stack-list-variables --all-values";
constexpr std::string_view types_query = "-stack-list-variables --simple-values";
constexpr std::string_view registers_query = "-data-list-register-values --skip-unavailable x ";
constexpr std::string_view stack_query = "-stack-list-frames 0 ";
constexpr std::string_view memory_query = "-data-read-memory -- ";
constexpr std::string_view shared_cast = R"(-data-read-memory -- "(@shared char*))";

mi::Reply done(std::string_view results) { return {mi::Record::parse(fmt::format("^done{}", results))}; }

std::string unquoted(std::string_view argument) {
  return std::string(mi::Record::parse("~" + std::string(argument)).text());
}

// These two are part of the focus.
std::optional<TypedValue> index_of(const Focus& focus, std::string_view name) {
  const auto* const gpu = std::get_if<GpuFocus>(&focus);
  const auto spell = [](auto index) { return fmt::format("{{x = {}, y = {}, z = {}}}", index.x, index.y, index.z); };
  if (gpu == nullptr || (name != "threadIdx" && name != "blockIdx")) return std::nullopt;
  return TypedValue{name == "threadIdx" ? spell(gpu->thread) : spell(gpu->block), "uint3"};
}

// "tile[3][4]" has the name "tile" and the indexes 3 and 4. Empty for anything else.
std::vector<std::uint64_t> take_indexes(std::string_view& text) {
  const auto parts = split(text, '[');
  std::vector<std::uint64_t> indexes;
  for (std::size_t at = 1; at < parts.size(); ++at) {
    const auto index =
        parts[at].ends_with(']') ? parse_unsigned(parts[at].substr(0, parts[at].size() - 1)) : std::nullopt;
    if (!index) return {};
    indexes.push_back(*index);
  }
  if (!parts.empty()) text = trim(parts.front());
  return indexes;
}

// "(@global char*)0x7f00" x 1 1 16
struct MemoryQuery {
  std::string_view cast;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

std::optional<MemoryQuery> parse_memory_query(std::string_view query) {
  constexpr std::string_view middle = "\" x 1 1 ";
  const auto end = query.rfind(middle);
  const auto start = query.rfind("0x", end);
  if (end == std::string_view::npos || start == std::string_view::npos) return std::nullopt;
  const auto address = parse_unsigned(query.substr(start, end - start));
  const auto size = parse_unsigned(query.substr(end + middle.size()));
  const auto cast = query.substr(0, start);
  const bool is_plain = cast.ends_with(')') || cast.ends_with('"');
  return address && size && is_plain ? std::optional(MemoryQuery{cast, *address, *size}) : std::nullopt;
}

}  // namespace

void Answers::move_to(Moment moment) {
  if (std::exchange(moment_, moment) != moment) times_asked_.clear();
}

void Answers::prefer_after(std::size_t position) {
  position_ = position;
  times_asked_.clear();
}

const Answers::Replies* Answers::recorded(std::string_view context, std::string_view query) const {
  const auto answers = recording_.answers.find(query);
  if (answers == recording_.answers.end()) return nullptr;
  const auto replies = answers->second.find({moment_, context});
  return replies != answers->second.end() ? &replies->second : nullptr;
}

std::vector<std::pair<std::string_view, mi::Reply>> Answers::all_like(std::string_view context,
                                                                      std::string_view start) const {
  std::vector<std::pair<std::string_view, mi::Reply>> found;
  for (auto at = recording_.answers.lower_bound(start); at != recording_.answers.end() && at->first.starts_with(start);
       ++at) {
    const auto* const replies = recorded(context, at->first);
    if (replies != nullptr && replies->back().result.starts_with("^done"))
      found.emplace_back(at->first, replies->back().parse());
  }
  return found;
}

// Of the program, and not of a moment. The nearest answer serves.
std::optional<mi::Reply> Answers::lasting(std::string_view query) const {
  const auto answers = recording_.answers.find(query);
  const bool lasts = query.starts_with("-file-list-exec-source-files") || query.starts_with("-symbol-info-") ||
                     query == "-list-features" || query == "-cuda-info-devices";
  if (!lasts || answers == recording_.answers.end()) return std::nullopt;
  auto nearest = answers->second.upper_bound({moment_, "~"});
  if (nearest != answers->second.begin()) --nearest;
  return nearest->second.back().parse();
}

std::optional<TypedValue> Answers::local(const Context& context, std::string_view name) const {
  const auto key = context_key(context);
  // Of two locals with one name, gdb lists the inner first.
  const auto field = [&](std::string_view query, std::string_view wanted) -> std::optional<std::string> {
    for (const auto& [asked, reply] : all_like(key, query)) {
      for (const auto variable : reply["variables"]) {
        if (variable["name"].text() == name) return variable[wanted].string();
      }
    }
    return std::nullopt;
  };
  const auto text = field(variables_query, "value");
  return text ? std::optional(TypedValue{*text, field(types_query, "type").value_or("")}) : std::nullopt;
}

// gdb prints only the first 200 elements of an array.
std::optional<TypedValue> Answers::shared_element(const Context& context, std::string_view expression) const {
  const auto indexes = take_indexes(expression);
  const auto array = indexes.empty() ? std::nullopt : local(context, expression);
  if (!array || !contains(array->type, "@shared")) return std::nullopt;
  std::string_view type = array->type;
  const auto sizes = take_indexes(type);
  const auto zero = zero_of_type(type);
  const auto start = recorded_value(context, fmt::format("(unsigned long)&*({})", expression));
  if (!zero || !start || !parse_unsigned(start->text) || sizes.size() != indexes.size()) return std::nullopt;
  std::uint64_t position = 0;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (indexes[axis] >= sizes[axis]) return std::nullopt;
    position = position * sizes[axis] + indexes[axis];
  }
  return std::visit(
      [&](auto element) -> std::optional<TypedValue> {
        // cuda-gdb 13.2 keeps the space in the top bits of an address.
        const auto address = (*parse_unsigned(start->text) & 0xffffffff) + position * sizeof element;
        const auto bytes = bytes_at(context, shared_cast, address, sizeof element);
        if (!bytes) return std::nullopt;
        std::memcpy(&element, bytes->data(), sizeof element);
        const auto text = text_of({element});
        return text ? std::optional(TypedValue{*text, std::string(type)}) : std::nullopt;
      },
      *zero);
}

std::optional<TypedValue> Answers::recorded_value(const Context& context, const std::string& expression) const {
  if (auto variable = local(context, expression)) return variable;
  if (auto index = index_of(context.focus, expression)) return index;
  const auto key = context_key(context);
  const auto printed = [&](std::string_view command) {
    const auto replies = all_like(key, mi::Command::console(fmt::format("{} {}", command, expression)).text());
    return replies.empty() ? std::string() : replies.front().second.output;
  };
  constexpr std::string_view type_label = "type = ";
  auto type = printed("whatis");
  type = type.starts_with(type_label) ? trim(type.substr(type_label.size())) : "";
  if (expression == "blockDim" || expression == "gridDim") type = "dim3";
  for (const auto& [query, reply] : all_like(key, std::string(evaluation_query) + mi::quote(expression))) {
    return TypedValue{reply["value"].string(), type};
  }
  // What `$` and `$1` name depends on when they were printed.
  const auto shown = contains(expression, "$") ? std::nullopt : gdb::history_value_in(printed("print"));
  return shown ? std::optional(TypedValue{shown->value, type}) : shared_element(context, expression);
}

std::optional<TypedValue> Answers::value_of(const Context& context, std::string_view expression) const {
  const auto find = [&](const std::string& part) { return recorded_value(context, part); };
  auto value = find(std::string(expression));
  return value ? value : evaluate_recorded(expression, find);
}

// `info locals` and `info args`
std::optional<mi::Reply> Answers::variables(std::string_view context, std::string_view query) const {
  const auto line = console_line(query);
  std::string_view topic = line;
  const auto verb = take_word(topic);
  if (verb.empty() || !std::string_view("info").starts_with(verb) || topic.size() < 2) return std::nullopt;
  const bool arguments = std::string_view("args").starts_with(topic);
  const auto listed = all_like(context, variables_query);
  if (listed.empty() || !(arguments || std::string_view("locals").starts_with(topic))) return std::nullopt;
  auto reply = done("");
  for (const auto variable : listed.front().second["variables"]) {
    if (static_cast<bool>(variable["arg"]) != arguments) continue;
    reply.output += fmt::format("{} = {}\n", variable["name"].text(), variable["value"].text());
  }
  if (reply.output.empty()) reply.output = arguments ? "No arguments.\n" : "No locals.\n";
  return reply;
}

std::optional<mi::Reply> Answers::value(const Context& context, std::string_view query) const {
  if (query.starts_with(evaluation_query)) {
    const auto found = value_of(context, trim(unquoted(query.substr(evaluation_query.size()))));
    return found ? std::optional(done(",value=" + mi::quote(found->text))) : std::nullopt;
  }
  const auto line = console_line(query);
  std::string_view expression = line;
  const auto verb = take_word(expression);
  const auto found =
      verb == "print" || verb == "output" || verb == "whatis" ? value_of(context, expression) : std::nullopt;
  if (!found || (verb == "whatis" && found->type.empty())) return std::nullopt;
  auto reply = done("");
  // It has no number in gdb's history.
  reply.output = verb == "print"    ? fmt::format("$ = {}\n", found->text)
                 : verb == "whatis" ? fmt::format("type = {}\n", found->type)
                                    : found->text;
  return reply;
}

std::optional<mi::Reply> Answers::registers(std::string_view context, std::string_view query) const {
  if (!query.starts_with(registers_query)) return std::nullopt;
  std::map<std::string, std::string, std::less<>> known;  // Empty where it was unavailable.
  for (const auto& [asked, reply] : all_like(context, registers_query)) {
    for (const auto number : split(asked.substr(registers_query.size()), ' ')) known.emplace(number, "");
    for (const auto entry : reply["register-values"]) known[entry["number"].string()] = entry["value"].string();
  }
  std::vector<std::string> entries;
  for (const auto number : split(query.substr(registers_query.size()), ' ')) {
    const auto found = known.find(number);
    if (found == known.end()) return std::nullopt;
    if (!found->second.empty())
      entries.push_back(fmt::format("{{number={},value={}}}", mi::quote(number), mi::quote(found->second)));
  }
  return done(fmt::format(",register-values=[{}]", join(entries, ",")));
}

// A whole stack answers for any limit that it is within.
std::optional<mi::Reply> Answers::stack(std::string_view context, std::string_view query) const {
  if (!query.starts_with(stack_query)) return std::nullopt;
  const auto last_level = [](std::string_view text) {
    return parse_unsigned(text.substr(stack_query.size())).value_or(0);
  };
  for (const auto& [asked, reply] : all_like(context, stack_query)) {
    std::uint64_t depth = 0;
    for ([[maybe_unused]] const auto frame : reply["stack"]) ++depth;
    if (depth <= last_level(asked) && depth <= last_level(query) + 1) return reply;
  }
  return std::nullopt;
}

// Without the arguments' values, which a list of frames doesn't have.
std::optional<mi::Reply> Answers::backtrace(std::string_view context, std::string_view query) const {
  const auto listed =
      trim(console_line(query)) == "backtrace" ? stack(context, fmt::format("{}1000000", stack_query)) : std::nullopt;
  if (!listed) return std::nullopt;
  auto reply = done("");
  for (const auto frame : (*listed)["stack"]) {
    reply.output +=
        fmt::format("#{:<2} {} in {} (...)", frame["level"].text(), frame["addr"].text(), frame["func"].text());
    if (frame["line"]) reply.output += fmt::format(" at {}:{}", frame["file"].text(), frame["line"].text());
    if (frame["from"]) reply.output += fmt::format(" from {}", frame["from"].text());
    reply.output += '\n';
  }
  return reply;
}

// The survey reads shared memory through the thread that stopped, and every thread of its block sees the same.
std::vector<std::string> Answers::contexts_sharing(const Context& context, std::string_view cast) const {
  std::vector<std::string> keys{context_key(context)};
  const auto* const asking = std::get_if<GpuFocus>(&context.focus);
  const auto stop = std::ranges::find(recording_.stops, moment_, &RecordedStop::moment);
  if (asking == nullptr || stop == recording_.stops.end()) return keys;
  const auto* const stopped = std::get_if<GpuFocus>(&stop->image.context.focus);
  if (stopped != nullptr && cast == shared_cast && asking->slot.device == stopped->slot.device &&
      asking->grid == stopped->grid && asking->block == stopped->block) {
    keys.push_back(context_key({*stopped}));
  }
  return keys;
}

std::optional<std::vector<std::uint8_t>> Answers::bytes_at(const Context& context, std::string_view cast,
                                                           std::uint64_t address, std::uint64_t size) const {
  std::map<std::uint64_t, std::uint8_t> known;  // By the distance from `address`.
  for (const auto& key : contexts_sharing({context.focus}, cast)) {
    for (const auto& [asked, reply] : all_like(key, cast)) {
      const auto held = parse_memory_query(asked);
      if (!held || held->cast != cast) continue;
      auto distance = held->address - address;
      for (const auto byte : reply["memory"].first()["data"]) {
        if (distance < size && byte.number()) known[distance] = static_cast<std::uint8_t>(*byte.number());
        ++distance;
      }
    }
  }
  if (known.size() != size) return std::nullopt;
  std::vector<std::uint8_t> bytes;
  for (const auto& [distance, byte] : known) bytes.push_back(byte);
  return bytes;
}

std::optional<mi::Reply> Answers::memory(const Context& context, std::string_view query) const {
  const auto wanted = query.starts_with(memory_query) ? parse_memory_query(query) : std::nullopt;
  const auto bytes = wanted ? bytes_at(context, wanted->cast, wanted->address, wanted->size) : std::nullopt;
  if (!bytes) return std::nullopt;
  std::vector<std::string> texts;
  for (const auto byte : *bytes) texts.push_back(fmt::format("\"{:#x}\"", byte));
  return done(fmt::format(",memory=[{{data=[{}]}}]", join(texts, ",")));
}

mi::Reply Answers::to(const Context& context, const std::string& query) {
  const auto key = context_key(context);
  // One query may have had several answers: `print` numbers its values.
  if (const auto* const replies = recorded(key, query)) {
    const std::size_t earlier =
        std::ranges::count_if(*replies, [&](const auto& reply) { return reply.position < position_; });
    return (*replies)[std::min(earlier + times_asked_[replies]++, replies->size() - 1)].parse();
  }
  for (auto& derived : {value(context, query), variables(key, query), registers(key, query), stack(key, query),
                        backtrace(key, query), memory(context, query), lasting(query)}) {
    if (derived) return *derived;
  }
  return mi::Reply::failure(not_recorded_message);
}

}  // namespace warpsight::recording
