#include "mi_client/client.hpp"

#include <fmt/format.h>

#include <csignal>

#include "base/text.hpp"

namespace warpsight::mi {
namespace {

constexpr std::size_t max_last_words = 1000;

// A shell command's output that doesn't end its line runs into the result that follows.
std::size_t find_buried_result(std::string_view line, std::uint64_t token) {
  const auto marker = fmt::format("{}^", token);
  const auto start = line.rfind(marker);
  return start != std::string_view::npos && Record::parse(line.substr(start)).type() == RecordType::result
             ? start
             : std::string_view::npos;
}

}  // namespace

Client::Client(std::string name, const Transport& open, Events events)
    : name_(std::move(name)),
      events_(std::move(events)),
      process_(open({.output = [this](std::string_view bytes) { receive(bytes); },
                     .errors =
                         [this](std::string_view bytes) {
                           remember(bytes);
                           if (!unanswered_.empty() && growing_.log.size() < max_line_length) growing_.log += bytes;
                         }})) {
  tasks_.spawn([this] {
    try {
      end(process_->exited().get().describe());
    } catch (const std::exception& broken_link) {
      end(fmt::format("is out of reach: {}", broken_link.what()));
    }
  });
}

Future<Reply> Client::send(const Command& command) {
  const Future<Reply> reply;
  send(command, [reply](Reply answer) { reply.set(std::move(answer)); });
  return reply;
}

void Client::send(const Command& command, ReplyHandler on_reply) {
  if (ending_) {
    on_reply(Reply::failure(*ending_));
    return;
  }
  unanswered_.emplace(++last_token_, std::move(on_reply));
  process_->write(fmt::format("{}{}\n", last_token_, command.text()));
}

void Client::receive(std::string_view bytes) {
  for (auto stop = bytes.find('\n'); stop != std::string_view::npos && !ending_; stop = bytes.find('\n')) {
    const auto tail = bytes.substr(0, stop);
    const auto record = Record::parse(partial_line_.empty() ? tail : partial_line_.append(tail));
    partial_line_.clear();
    bytes.remove_prefix(stop + 1);
    dispatch(record);
  }
  if (!ending_) partial_line_ += bytes;
  if (partial_line_.size() > max_line_length) {
    partial_line_ = {};
    process_->signal(SIGKILL);
    end(fmt::format("sent a line longer than the limit of {}", byte_size(max_line_length)));
  }
}

void Client::dispatch(const Record& record) {
  const auto type = record.type();
  if (type == RecordType::prompt) return;
  if (type == RecordType::result) {
    auto waiting = unanswered_.extract(record.token().value_or(0));
    if (!waiting) return events_.record(record);
    last_words_.clear();
    growing_.result = record;
    waiting.mapped()(std::exchange(growing_, {}));
    return;
  }
  if (type == RecordType::log || type == RecordType::foreign) remember(record.text());
  if (unanswered_.empty() || !record.kind().empty()) return events_.record(record);
  if (type != RecordType::foreign) {
    (type == RecordType::log ? growing_.log : growing_.output) += record.text();
    return;
  }
  const auto buried = find_buried_result(record.text(), unanswered_.begin()->first);
  growing_.output.append(record.text().substr(0, buried)) += '\n';
  if (buried != std::string_view::npos) dispatch(Record::parse(record.text().substr(buried)));
}

void Client::remember(std::string_view words) {
  last_words_ += words;
  if (last_words_.size() > max_last_words) last_words_.erase(0, last_words_.size() - max_last_words);
}

void Client::end(const std::string& how) {
  if (ending_) return;
  const auto lines = split_lines(trim(last_words_));
  ending_ = lines.empty() ? fmt::format("{} {}.", name_, how) : fmt::format("{} {}: {}", name_, how, lines.front());
  events_.ended(*ending_);
  for (const auto& [token, on_reply] : std::exchange(unanswered_, {})) on_reply(Reply::failure(*ending_));
}

}  // namespace warpsight::mi
