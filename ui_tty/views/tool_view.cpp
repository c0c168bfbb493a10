#include "ui_tty/views/tool_view.hpp"

#include "base/overloaded.hpp"
#include "debugger/commands/tool_result.hpp"
#include "debugger/json/inspect_json.hpp"
#include "debugger/json/profile_json.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/views/inspect_view.hpp"
#include "ui_tty/views/profile_view.hpp"

namespace warpsight {

StyledText tool_result_text(const ToolResult& result) {
  const bool json = result.json;
  return std::visit(
      Overloaded{
          [&](const Inspection& it) { return json ? styled(inspection_document(it)) : inspection_text(it); },
          [&](const CodeListing& it) { return json ? styled(code_listing_document(it)) : code_listing_text(it); },
          [&](const GpuProfile& it) {
            return json ? styled(gpu_profile_document(it)) : gpu_profile_text(it, uses_unicode());
          },
          [&](const HostProfile& it) {
            return json ? styled(host_profile_document(it)) : host_profile_text(it, uses_unicode());
          }},
      result.value);
}

}  // namespace warpsight
