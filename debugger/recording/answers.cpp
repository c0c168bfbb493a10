#include "debugger/recording/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "debugger/recording/commands.hpp"

namespace warpsight::recording {
namespace {

constexpr std::string_view evaluation_query = "-data-evaluate-expression ";
constexpr std::string_view variables_query = "-stack-list-variables --all-values";
constexpr std::string_view registers_query = "-data-list-register-values --skip-unavailable x ";
constexpr std::string_view stack_query = "-stack-list-frames 0 ";
constexpr std::string_view memory_query = "-data-read-memory -- ";

mi::Reply done(std::string_view results) { return {mi::Record::parse(fmt::format("^done{}", results))}; }

std::string unquoted(std::string_view argument) {
  return std::string(mi::Record::parse("~" + std::string(argument)).text());
}

// These two are part of the focus.
std::optional<std::string> index_of(const Focus& focus, std::string_view name) {
  const auto* const gpu = std::get_if<GpuFocus>(&focus);
  const auto spell = [](auto index) { return fmt::format("{{x = {}, y = {}, z = {}}}", index.x, index.y, index.z); };
  if (gpu == nullptr || (name != "threadIdx" && name != "blockIdx")) return std::nullopt;
  return name == "threadIdx" ? spell(gpu->thread) : spell(gpu->block);
}

// "p.position.x"
bool is_member_path(std::string_view expression) {
  constexpr std::size_t longest = 256;
  return expression.size() <= longest && std::ranges::all_of(expression, [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
         });
}

// Of "{position = {x = 1, y = 2}, id = 3}". Text may hold anything, and gdb may have left some of a value out.
std::optional<std::string> member_of(std::string_view value, std::string_view name) {
  if (!value.starts_with('{') || value.find_first_of("\"'<") != std::string_view::npos || contains(value, "..."))
    return std::nullopt;
  const auto label = fmt::format("{} = ", name);
  int depth = 0;
  std::size_t start = 1;
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (value[at] == '{' || value[at] == '(') ++depth;
    if (depth == 1 && (value[at] == ',' || value[at] == '}')) {
      const auto member = trim(value.substr(start, at - start));
      if (member.starts_with(label)) return std::string(member.substr(label.size()));
      start = at + 1;
    }
    if (value[at] == '}' || value[at] == ')') --depth;
  }
  return std::nullopt;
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

std::optional<std::string> Answers::value_of(const Context& context, std::string_view expression) const {
  const auto key = context_key(context);
  for (const auto& [query, reply] : all_like(key, std::string(evaluation_query) + mi::quote(expression))) {
    return reply["value"].string();
  }
  // Of two locals with one name, gdb lists the inner first.
  for (const auto& [query, reply] : all_like(key, variables_query)) {
    for (const auto variable : reply["variables"]) {
      if (variable["name"].text() == expression) return variable["value"].string();
    }
  }
  const auto dot = expression.rfind('.');
  if (dot == std::string_view::npos || !is_member_path(expression)) return index_of(context.focus, expression);
  const auto whole = value_of(context, expression.substr(0, dot));
  return whole ? member_of(*whole, expression.substr(dot + 1)) : std::nullopt;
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
    const auto text = value_of(context, trim(unquoted(query.substr(evaluation_query.size()))));
    return text ? std::optional(done(",value=" + mi::quote(*text))) : std::nullopt;
  }
  const auto line = console_line(query);
  std::string_view expression = line;
  if (take_word(expression) != "print") return std::nullopt;
  const auto text = value_of(context, expression);
  if (!text) return std::nullopt;
  // It has no number in gdb's history.
  auto reply = done("");
  reply.output = fmt::format("$ = {}\n", *text);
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

std::optional<mi::Reply> Answers::memory(std::string_view context, std::string_view query) const {
  const auto wanted = query.starts_with(memory_query) ? parse_memory_query(query) : std::nullopt;
  if (!wanted) return std::nullopt;
  for (const auto& [asked, reply] : all_like(context, wanted->cast)) {
    const auto held = parse_memory_query(asked);
    if (!held || held->cast != wanted->cast || wanted->address < held->address) continue;
    std::vector<std::string> bytes;
    auto skipped = wanted->address - held->address;
    for (const auto byte : reply["memory"].first()["data"]) {
      if (skipped > 0) {
        --skipped;
      } else if (bytes.size() < wanted->size) {
        bytes.push_back(mi::quote(byte.text()));
      }
    }
    if (bytes.size() == wanted->size) return done(fmt::format(",memory=[{{data=[{}]}}]", join(bytes, ",")));
  }
  return std::nullopt;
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
                        backtrace(key, query), memory(key, query), lasting(query)}) {
    if (derived) return *derived;
  }
  return mi::Reply::failure(not_recorded_message);
}

}  // namespace warpsight::recording
