#include "ui_dap/protocol/arguments.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::dap {
namespace {

[[noreturn]] void refuse_field(const std::string& name, std::string_view wanted, const Json& given) {
  constexpr std::size_t most_shown = 60;
  fail("'{}' must be {}, not {}.", name, wanted, given.dump(-1, ' ', true).substr(0, most_shown));
}

}  // namespace

Arguments::Arguments(Json object) : object_(std::move(object)) {}

const Json* Arguments::find(const std::string& name) const {
  const auto found = object_.find(name);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  const auto* const value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) refuse_field(name, "a string", *value);
  return value->get<std::string>();
}

std::optional<std::int64_t> Arguments::integer(const std::string& name, std::int64_t least, std::int64_t most) const {
  const auto* const value = find(name);
  if (value == nullptr) return std::nullopt;
  const bool fits = value->is_number_unsigned() ? value->get<std::uint64_t>() <= INT64_MAX : value->is_number_integer();
  if (!fits || value->get<std::int64_t>() < least || value->get<std::int64_t>() > most) {
    refuse_field(name, fmt::format("a whole number from {} to {}", least, most), *value);
  }
  return value->get<std::int64_t>();
}

std::optional<bool> Arguments::flag(const std::string& name) const {
  const auto* const value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_boolean()) refuse_field(name, "true or false", *value);
  return value->get<bool>();
}

Arguments Arguments::object(const std::string& name) const {
  const auto* const value = find(name);
  if (value == nullptr) return Arguments();
  if (!value->is_object()) refuse_field(name, "an object", *value);
  return Arguments(*value);
}

std::vector<Arguments> Arguments::objects(const std::string& name) const {
  const auto* const value = find(name);
  if (value == nullptr) return {};
  if (!value->is_array() || !std::ranges::all_of(*value, &Json::is_object)) {
    refuse_field(name, "a list of objects", *value);
  }
  std::vector<Arguments> objects;
  for (const auto& item : *value) objects.emplace_back(item);
  return objects;
}

std::vector<std::string> Arguments::texts(const std::string& name) const {
  const auto* const value = find(name);
  if (value == nullptr) return {};
  if (!value->is_array() || !std::ranges::all_of(*value, &Json::is_string)) {
    refuse_field(name, "a list of strings", *value);
  }
  return value->get<std::vector<std::string>>();
}

std::string Arguments::required_text(const std::string& name) const {
  if (auto value = text(name)) return std::move(*value);
  fail("'{}' is missing.", name);
}

std::int64_t Arguments::required_integer(const std::string& name, std::int64_t least, std::int64_t most) const {
  if (const auto value = integer(name, least, most)) return *value;
  fail("'{}' is missing.", name);
}

std::uint64_t Arguments::required_address(const std::string& name) const {
  if (const auto address = parse_unsigned(required_text(name))) return *address;
  refuse_field(name, "an address", *find(name));
}

}  // namespace warpsight::dap
