#include "ui_tty/views/tool_view.hpp"

#include "base/overloaded.hpp"
#include "debugger/commands/tool_result.hpp"
#include "debugger/json/inspect_json.hpp"
#include "debugger/json/json_document.hpp"
#include "debugger/json/profile_json.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/views/inspect_view.hpp"
#include "ui_tty/views/profile_view.hpp"

namespace warpsight {

StyledText tool_result_text(const ToolResult& result) {
  const bool json = result.json;
  return std::visit(
      Overloaded{
          [&](const Inspection& it) { return json ? styled(json_document(inspection_json(it))) : inspection_text(it); },
          [&](const CodeListing& it) {
            return json ? styled(json_document(code_listing_json(it))) : code_listing_text(it);
          },
          [&](const GpuProfile& it) {
            return json ? styled(json_document(gpu_profile_json(it))) : gpu_profile_text(it, uses_unicode());
          },
          [&](const HostProfile& it) {
            return json ? styled(json_document(host_profile_json(it))) : host_profile_text(it, uses_unicode());
          }},
      result.value);
}

}  // namespace warpsight
