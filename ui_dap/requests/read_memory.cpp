#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "debugger/session/readable_memory.hpp"
#include "ui_dap/requests/handlers.hpp"
#include "ui_dap/state/memory_reference.hpp"

namespace warpsight::dap {
namespace {

std::string base64(const std::vector<std::uint8_t>& bytes) {
  namespace iterators = boost::archive::iterators;
  using Encoder = iterators::base64_from_binary<iterators::transform_width<const std::uint8_t*, 6, 8>>;
  std::string text(Encoder(bytes.data()), Encoder(bytes.data() + bytes.size()));
  return text.append((3 - bytes.size() % 3) % 3, '=');
}

}  // namespace

Json on_read_memory(Exchange& exchange) {
  // The protocol lets a response hold fewer bytes than were asked for.
  constexpr std::size_t max_read_size = 1 << 20;
  auto& debuggee = exchange.debuggee();
  auto& session = debuggee.session;
  const auto& arguments = exchange.arguments();
  const auto reference = parse_memory_reference(arguments.required_text("memoryReference"));
  const auto count = std::min<std::size_t>(arguments.required_integer("count"), max_read_size);
  const auto context =
      reference.thread ? Context{debuggee.threads.focus_of(*reference.thread), reference.frame} : session.context();
  auto location = locate(session, context, reference.expression, reference.space);
  location.address += arguments.offset("offset");
  const auto bytes = read_readable_start(session, context.focus, location, count);
  Json body{{"address", fmt::format("{:#x}", location.address)}, {"data", base64(bytes)}};
  if (bytes.size() < count) body["unreadableBytes"] = count - bytes.size();
  return body;
}

}  // namespace warpsight::dap
