#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {

// Older editors give only the number.
Json on_source(Exchange& exchange) {
  const auto& arguments = exchange.arguments();
  const auto source = arguments.find("source") != nullptr ? arguments.object("source") : arguments;
  return {{"content", exchange.debuggee().sources.content(source)}};
}

}  // namespace warpsight::dap
