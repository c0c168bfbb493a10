#pragma once

// A session's values as JSON, and back. Recordings hold these forms, so a field may be added but never changed.
// Reading throws a Json::exception or an Error for anything else.

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "debugger/model/breakpoint.hpp"
#include "debugger/model/state.hpp"

namespace warpsight::recording {

using Json = nlohmann::json;

Json focus_json(const Focus& focus);
Focus focus_in(const Json& json);
Json frame_json(const Frame& frame);
Frame frame_in(const Json& json);
// Without its report.
Json stop_json(const Stop& stop);
Stop stop_in(const Json& json);
Json exit_json(const Exited& exit);
Exited exit_in(const Json& json);
Json breakpoint_json(const Breakpoint& breakpoint);
Breakpoint breakpoint_in(const Json& json);
Json target_json(const Target& target);
Target target_in(const Json& json);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
std::optional<T> unless_null(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<T>());
}

template <class Enum>
Enum enum_named(const Json& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name_of(static_cast<Enum>(value)) == name.get<std::string>()) return static_cast<Enum>(value);
  }
  fail("This recording names a state, '{}', that this warpsight doesn't know. Use a newer one.",
       name.get<std::string>());
}

template <class Tag>
Json triple_json(Triple<Tag> triple) {
  return {triple.x, triple.y, triple.z};
}

template <class Index>
Index triple_in(const Json& json) {
  return {json.at(0), json.at(1), json.at(2)};
}

template <class T, class Convert>
Json list_json(const std::vector<T>& items, Convert convert) {
  auto list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

template <class Convert>
auto list_in(const Json& json, Convert convert) {
  std::vector<decltype(convert(json))> items;
  items.reserve(json.size());
  for (const auto& item : json) items.push_back(convert(item));
  return items;
}

}  // namespace warpsight::recording
