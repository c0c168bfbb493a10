#pragma once

// For source files that write JSON. It brings in the whole of the library, so keep it out of other headers.

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace warpsight {

template <class T>
nlohmann::ordered_json json_or_null(const std::optional<T>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

// Names come from other people's files, and need not be UTF-8.
inline std::string json_document(const nlohmann::ordered_json& json) {
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace warpsight
