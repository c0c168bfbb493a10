#include "debugger/session/value_text.hpp"

#include "base/text.hpp"

namespace warpsight {

bool is_unavailable(std::string_view value) { return value.starts_with('<'); }

bool is_aggregate(std::string_view value) { return value.starts_with('{'); }

bool is_suspect_number(std::string_view value) { return contains(value, "nan(") || value == "inf"; }

std::string compact_value(std::string_view value) {
  std::string text;
  value = value.substr(0, 1024);
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (value[at] == '"') return text.append(value.substr(at));
    const bool equals = value.substr(at).starts_with(" = ");
    text += equals ? '=' : value[at];
    at += equals ? 2 : 0;
  }
  return text;
}

}  // namespace warpsight
