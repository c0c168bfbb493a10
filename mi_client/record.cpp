#include "mi_client/record.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "mi_client/command.hpp"

namespace warpsight::mi {

std::optional<std::uint64_t> Value::number() const { return parse_unsigned(text()); }

Value Value::operator[](std::string_view name) const {
  for (const Value member : *this) {
    if (member.name() == name) return member;
  }
  return {};
}

Reply Reply::failure(std::string_view message) { return {.result = Record::parse("^error,msg=" + quote(message))}; }

std::string Reply::error() const { return std::string(trim(result["msg"].text())); }

const Reply& Reply::checked() const {
  if (!ok()) throw Error(error());
  return *this;
}

}  // namespace warpsight::mi
