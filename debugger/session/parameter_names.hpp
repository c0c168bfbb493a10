#pragma once

// A build without -G describes no variable to gdb, but its kernel's parameters can still be read. In an expression,
// such a parameter goes by its name in the source or by $param1, $param2 and so on. NAME.OFFSET is the pointer that
// stands that many bytes into a struct.

#include <optional>
#include <string>

#include "debugger/arrays/types.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

struct ResolvedParameters {
  std::string expression;                      // With numbers in place of the parameters.
  std::optional<arrays::ElementType> element;  // Of the first pointer among them.
};

// Empty if the expression names no parameter, or gdb understands it as it is.
std::optional<ResolvedParameters> with_parameter_values(Session& session, const Context& context,
                                                        const std::string& expression);

}  // namespace warpsight
