#include "debugger/targets/refusal.hpp"

#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"

namespace warpsight {
namespace {

Refusal::Kind kind_of_refusal(std::string_view message) {
  if (message.starts_with("No symbol")) return Refusal::Kind::unknown_name;
  if (message.starts_with("Undefined command")) return Refusal::Kind::unknown_command;
  if (contains(message, "syntax error")) return Refusal::Kind::syntax;
  return contains(message, "may-call-functions is off") ? Refusal::Kind::would_call : Refusal::Kind::other;
}

}  // namespace

Refusal::Refusal(const std::string& message) : Refusal(dialect::plain_error(message), kind_of_refusal(message)) {}

}  // namespace warpsight
