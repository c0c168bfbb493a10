#include "base/text.hpp"
#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {

// A progress has the number of its request. One that has already been answered is no error.
Json on_cancel(Exchange& exchange) {
  const auto& arguments = exchange.arguments();
  if (const auto seq = arguments.integer("requestId")) exchange.connection.cancel(*seq);
  if (const auto seq = parse_signed(arguments.text("progressId").value_or(""))) exchange.connection.cancel(*seq);
  return {};
}

}  // namespace warpsight::dap
