#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {

Json on_threads(Exchange& exchange) {
  return {{"threads", exchange.debuggee().threads.list(exchange.debuggee().is_running())}};
}

}  // namespace warpsight::dap
