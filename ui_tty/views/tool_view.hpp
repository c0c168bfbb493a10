#pragma once

#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

struct ToolResult;

StyledText tool_result_text(const ToolResult& result);

}  // namespace warpsight
