#include "ui_tty/console/state/preferences.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/arrays/syntax.hpp"
#include "debugger/session/machine_state.hpp"

namespace warpsight::console {
namespace {

using Json = nlohmann::ordered_json;

constexpr int preferences_version = 1;
constexpr std::size_t largest_preferences = 4 << 20;
constexpr int deepest_preferences = 16;

// FNV-1a, since std::hash may differ from build to build.
std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

Arrangement arrangement_from(const Json& layout) {
  Arrangement arrangement;
  const auto order = layout.value("order", std::vector<std::string>());
  for (auto title = order.rbegin(); title != order.rend(); ++title) {
    if (const auto pane = pane_titled(*title)) arrangement.raise(*pane);
  }
  arrangement.active = pane_titled(layout.value("active", "")).value_or(PaneId::source);
  arrangement.zoomed = layout.value("zoomed", false);
  arrangement.extra_rows = std::clamp(layout.value("extra_rows", 0), -1000, 1000);
  return arrangement;
}

Preferences preferences_from(const Json& json) {
  Preferences preferences{arrangement_from(json.value("layout", Json::object()))};
  for (const auto& watch : json.value("watches", Json::array())) {
    preferences.watches.push_back({watch.at("expression"), watch.value("format", "")[0]});
  }
  for (const auto& breakpoint : json.value("breakpoints", Json::array())) {
    const std::string command = breakpoint.at("command");
    if (!command.starts_with("break ") || contains(command, "\n")) fail("'{}' sets no breakpoint", command);
    preferences.breakpoints.push_back({command, breakpoint.value("enabled", true)});
  }
  const auto memory = json.value("memory", Json::object());
  preferences.memory = {memory.value("expression", ""),
                        arrays::parse_memory_space(memory.value("space", "")),
                        parse_number_format(memory.value("format", "")),
                        std::clamp(memory.value("columns", 0), 0, MemoryView::most_columns),
                        memory.value("heat_map", false),
                        memory.value("reference", "")};
  return preferences;
}

// Applies this console's additions and removals to what is in the file.
template <class T>
std::vector<T> merged(std::vector<T> in_file, const std::vector<T>& before, const std::vector<T>& now) {
  const auto has = [](const std::vector<T>& items, const T& item) { return std::ranges::count(items, item) > 0; };
  if (in_file == before) return now;
  std::erase_if(in_file, [&](const T& item) { return has(before, item) && !has(now, item); });
  for (const auto& item : now) {
    if (!has(before, item) && !has(in_file, item)) in_file.push_back(item);
  }
  return in_file;
}

}  // namespace

Path preferences_file(const std::string& program) {
  return state_folder() /
         fmt::format("console-{}-{:016x}.json", base_name(program).substr(0, 64), stable_hash(program));
}

Preferences parse_preferences(std::string_view text) {
  try {
    const auto json = Json::parse(text, [](int depth, auto, const Json&) {
      if (depth > deepest_preferences) fail("it is nested too deeply");
      return true;
    });
    if (json.at("version") != preferences_version) fail("it is of version {}", json.at("version").dump());
    return preferences_from(json);
  } catch (const Json::exception& error) {
    throw Error(error.what());
  }
}

Preferences load_preferences(const std::string& program) {
  const auto file = preferences_file(program);
  if (!exists(file)) return {};
  try {
    return parse_preferences(read_file(file, largest_preferences));
  } catch (const Error& error) {
    fail("{}: can't be used ({}). Nothing is remembered for this program until it is removed.", file.string(),
         error.what());
  }
}

void save_preferences(const std::string& program, const Preferences& preferences) {
  Json json{{"version", preferences_version}, {"program", program}};
  json["breakpoints"] = Json::array();
  for (const auto& [command, enabled] : preferences.breakpoints) {
    json["breakpoints"].push_back({{"command", command}, {"enabled", enabled}});
  }
  json["watches"] = Json::array();
  for (const auto& [expression, format] : preferences.watches) {
    json["watches"].push_back({{"expression", expression}, {"format", std::string(format != 0 ? 1 : 0, format)}});
  }
  const auto& memory = preferences.memory;
  json["memory"] = {{"expression", memory.expression},
                    {"space", memory.space ? std::string(name_of(*memory.space)) : ""},
                    {"format", memory.format ? name_of(*memory.format) : ""},
                    {"columns", memory.columns},
                    {"heat_map", memory.heat_map},
                    {"reference", memory.reference}};
  const auto& arrangement = preferences.arrangement;
  std::vector<std::string> order;
  order.reserve(pane_count);
  for (const auto pane : arrangement.order) order.emplace_back(label_of(pane).title);
  json["layout"] = {{"order", order},
                    {"active", label_of(arrangement.active).title},
                    {"zoomed", arrangement.zoomed},
                    {"extra_rows", arrangement.extra_rows}};
  write_file_atomically(preferences_file(program), json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

void update_preferences(const std::string& program, const Preferences& before, Preferences now) {
  // The file itself is replaced by each save, so the lock is on its folder. Without a lock the merge still helps.
  const Descriptor folder(::open(state_folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  ::flock(folder.get(), LOCK_EX);
  const auto in_file = load_preferences(program);
  now.breakpoints = merged(in_file.breakpoints, before.breakpoints, now.breakpoints);
  now.watches = merged(in_file.watches, before.watches, now.watches);
  save_preferences(program, now);
}

}  // namespace warpsight::console
