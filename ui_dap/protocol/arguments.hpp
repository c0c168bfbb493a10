#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace warpsight::dap {

using Json = nlohmann::json;

// The fields of a JSON object from the editor. A field that is null counts as missing. One of the wrong type fails
// with an Error that names it.
class Arguments {
 public:
  Arguments() = default;
  explicit Arguments(Json object);

  // Null if it is missing.
  const Json* find(const std::string& name) const;

  std::optional<std::string> text(const std::string& name) const;
  std::optional<std::int64_t> integer(const std::string& name, std::int64_t least = 0,
                                      std::int64_t most = INT32_MAX) const;
  std::optional<bool> flag(const std::string& name) const;
  // These return an empty object or list for a missing field.
  Arguments object(const std::string& name) const;
  std::vector<Arguments> objects(const std::string& name) const;
  std::vector<std::string> texts(const std::string& name) const;

  std::string required_text(const std::string& name) const;
  std::int64_t required_integer(const std::string& name, std::int64_t least = 0, std::int64_t most = INT32_MAX) const;
  // A string such as "0x7f00".
  std::uint64_t required_address(const std::string& name) const;
  // A distance in bytes, in either direction. It is 0 if it is missing.
  std::int64_t offset(const std::string& name) const { return integer(name, INT64_MIN, INT64_MAX).value_or(0); }

 private:
  Json object_ = Json::object();
};

}  // namespace warpsight::dap
