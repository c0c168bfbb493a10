#include "tests/support/dap_client.hpp"

#include <chrono>
#include <utility>

#include "base/error.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::testing {
namespace {

constexpr std::chrono::minutes adapter_patience(2);

}  // namespace

DapClient::DapClient(const Json& configuration)
    : adapter_(start_process({.arguments = {warpsight_program(), "dap"}},
                             {.output = [this](std::string_view bytes) { read(bytes); }})) {
  ask("initialize", {{"adapterID", "warpsight"}, {"supportsInvalidatedEvent", true}});
  ask("launch", configuration);
}

DapClient::~DapClient() {
  adapter_->close_input();
  adapter_->exited().wait_for(adapter_patience);
}

Future<DapClient::Json> DapClient::send(const std::string& command, Json arguments) {
  const auto body =
      Json{{"seq", ++last_seq_}, {"type", "request"}, {"command", command}, {"arguments", std::move(arguments)}}.dump();
  adapter_->write(fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
  return responses_[last_seq_];
}

DapClient::Json DapClient::ask(const std::string& command, Json arguments) {
  const auto response = send(command, std::move(arguments));
  if (!response.wait_for(adapter_patience)) fail("'{}' got no response. The adapter printed:\n{}", command, printed);
  return response.get();
}

DapClient::Json DapClient::event(const std::string& name) {
  auto& arrived = events_[name];
  while (arrived.empty()) {
    if (!next_event_.wait_for(adapter_patience) || (arrived.empty() && !events_["terminated"].empty())) {
      fail("No '{}' event came. The adapter printed:\n{}", name, printed);
    }
  }
  auto body = std::move(arrived.front());
  arrived.pop_front();
  return body;
}

void DapClient::read(std::string_view bytes) {
  constexpr std::string_view header_end = "\r\n\r\n";
  buffer_ += bytes;
  for (auto end = buffer_.find(header_end); end != std::string::npos; end = buffer_.find(header_end)) {
    const auto start = end + header_end.size();
    const auto size = std::stoul(buffer_.substr(buffer_.find(' '), end));
    if (buffer_.size() < start + size) return;
    auto message = Json::parse(buffer_.substr(start, size));
    buffer_.erase(0, start + size);
    if (message["type"] == "event") {
      if (message["event"] == "output") printed += message["body"]["output"].get<std::string>();
      events_[message["event"]].push_back(message["body"]);
      std::exchange(next_event_, {}).set();
    } else if (const auto response = responses_.at(message["request_seq"]); message["success"].get<bool>()) {
      response.set(message["body"]);
    } else {
      response.set_failure(std::make_exception_ptr(Error(message["message"].get<std::string>())));
    }
  }
}

}  // namespace warpsight::testing
