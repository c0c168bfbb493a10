#pragma once

// A CUtensorMap and an mbarrier are opaque words to gdb. `print` and `memory` show their fields.

#include <optional>
#include <string>

#include "debugger/commands/output.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

// "{phase = 0, …}" for a value of one of these types. Empty for any other, and for bytes that make no such structure.
std::optional<std::string> decode_value(Session& session, const std::string& expression, std::string_view type);

// For "[SPACE] tensormap ADDRESS", "[SPACE] mbarrier[COUNT] ADDRESS", or an expression of such a type or a pointer to
// one. Empty for other arguments.
std::optional<Outputs> decode_memory(Session& session, std::string_view arguments);

}  // namespace warpsight
