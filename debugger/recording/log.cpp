#include "debugger/recording/log.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "debugger/recording/commands.hpp"

namespace warpsight::recording {
namespace {

constexpr auto flush_delay = std::chrono::milliseconds(200);
constexpr std::size_t output_batch = 64 << 10;
constexpr std::string_view withheld_reply =
    R"(^error,msg="This was not recorded: a recording holds nothing of the environment or the shell.")";

}  // namespace

Log::Log(const Path& path) : writer_(path) {
  std::error_code ignored;
  writer_.write("about", {version(), std::filesystem::current_path(ignored).string()});
  writer_.flush();
}

void Log::guarded(const std::function<void()>& work) {
  if (finished_ || !trouble_.empty()) return;
  try {
    work();
  } catch (const Error& error) {
    trouble_ = fmt::format("{}. The recording ends there, and what it holds can be replayed.", error.what());
  }
}

void Log::flush_soon() {
  if (!std::exchange(flush_is_due_, true)) flush_timer_.start(flush_delay, [this] { flush(); });
}

void Log::write(std::string_view type, std::initializer_list<std::string_view> fields) {
  guarded([&] { writer_.write(type, fields); });
  flush_soon();
}

void Log::happen(std::string_view type, std::string_view first, std::string_view second) {
  write_output(type != "record" || !running_);
  write_replies();
  write(type, {std::to_string(moment_), first, second});
}

// In whole lines where it can wait, so that the filter sees a variable in one piece.
void Log::write_output(bool even_unfinished_line) {
  const auto size = even_unfinished_line ? output_.size() : output_.rfind('\n') + 1;
  if (size == 0) return;
  write("output", {std::to_string(moment_), filter_.apply(std::string_view(output_).substr(0, size))});
  output_.erase(0, size);
}

void Log::write_replies() {
  for (; !awaited_.empty() && awaited_.front().reply.ready(); awaited_.pop_front()) {
    const auto& awaited = awaited_.front();
    const auto& reply = awaited.reply.get();
    const auto result = awaited.withheld && !(awaited.action && reply.ok()) ? std::string(withheld_reply)
                                                                            : filter_.apply(reply.result.line());
    const auto output = awaited.withheld ? "" : filter_.apply(reply.output);
    const auto log = awaited.withheld ? "" : filter_.apply(reply.log);
    if (awaited.action) {
      write("reply", {std::to_string(*awaited.action), result, output, log});
    } else {
      write_answer(awaited, result, output, log);
    }
  }
}

void Log::write_answer(const Awaited& query, const std::string& result, const std::string& output,
                       const std::string& log) {
  const auto change = changes_.next(query.context, query.text, result + '\n' + output);
  if (!change || !log.empty()) return write("answer", {query.moment, query.context, query.text, result, output, log});
  write("change", {query.moment, change->same_context ? "" : query.context, std::to_string(change->base),
                   std::to_string(change->kept_at_start), std::to_string(change->kept_at_end), change->between});
}

void Log::backend_started() {
  ++moment_;
  running_ = false;
  happen("start", {});
}

void Log::backend_lost(std::string_view how) {
  ++moment_;
  running_ = false;
  happen("lost", filter_.apply(how));
}

void Log::query(const Context& context, const std::string& text, Future<mi::Reply> reply) {
  const auto line = console_line(text);
  const bool withheld = filter_.would_reveal(line.empty() ? text : line);
  awaited_.push_back({std::move(reply), {}, withheld, std::to_string(moment_), context_key(context), text});
  write_replies();
  flush_soon();
}

Future<mi::Reply> Log::action(const Context& context, const std::string& text, Effect effect,
                              const std::function<Future<mi::Reply>()>& send) {
  const auto line = console_line(text);
  if (can_change_values(effect)) ++moment_;
  steered_ |= effect != Effect::settings;
  filter_.learn(line);
  happen("action", context_key(context), text);
  const auto number = action_count_++;
  auto reply = send();
  awaited_.push_back({reply, number, effect != Effect::settings && filter_.would_reveal(line.empty() ? text : line)});
  return reply;
}

void Log::forget_unanswered() {
  std::erase_if(awaited_, [](const Awaited& awaited) { return !awaited.reply.ready(); });
}

void Log::record(const mi::Record& record) {
  const auto kind = record.kind();
  // Hundreds of these tell only which libraries the machine has.
  if (kind.starts_with("library-")) return;
  if (kind == "stopped" || kind == "error" || (kind == "running" && !running_)) {
    ++moment_;
    running_ = kind == "running";
  }
  happen("record", filter_.apply(record.line()));
}

void Log::program_output(std::string_view bytes) {
  output_ += bytes;
  if (output_.size() > output_batch) write_output(!contains(output_, "\n"));
  flush_soon();
}

void Log::interrupt(bool asked_by_user) {
  // After the user's interrupt, the session makes more of its own, to see whether the kernel advances.
  happen("interrupt", asked_by_user && !std::exchange(interrupted_, true) ? "user" : "session");
}

void Log::command(const std::string& text) {
  const bool steers = std::exchange(steered_, false) || always_steers(text);
  interrupted_ = false;
  happen("command", text, steers ? "steers" : "looks");
  flush();
}

void Log::stop(std::string_view command, const SessionImage& image) {
  happen("stop", command, filter_.apply(image_json(image)));
}

void Log::file(std::string_view path, std::string_view bytes, bool whole) {
  if (path.starts_with("/proc/")) return;
  const auto [blob, is_new] = blobs_.try_emplace({bytes.size(), std::hash<std::string_view>()(bytes)}, blobs_.size());
  if (is_new) write("blob", {bytes});
  // A reader takes the latest version up to its moment.
  if (const auto [latest, is_first] = files_.try_emplace({std::string(path), whole}, blob->second);
      !is_first && std::exchange(latest->second, blob->second) == blob->second)
    return;
  write("file", {std::to_string(moment_), path, std::to_string(blob->second), whole ? "whole" : "start"});
}

void Log::listing(const sass::BareCode& code, const sass::Listing& listing) {
  if (!listings_.insert(code).second) return;
  write("listing", {std::to_string(code.architecture), code.bytes, std::to_string(listing.start), listing.lines});
}

void Log::flush() {
  write_output(!running_);
  write_replies();
  guarded([&] { writer_.flush(); });
  flush_timer_.cancel();
  flush_is_due_ = false;
}

void Log::finish() {
  running_ = false;
  flush();
  guarded([&] { writer_.finish(); });
  finished_ = true;
}

}  // namespace warpsight::recording
