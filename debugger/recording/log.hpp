#pragma once

// The writing end of a recording: it counts the moments, keeps the environment out, and flushes.

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "debugger/recording/event_file.hpp"
#include "debugger/recording/privacy.hpp"
#include "debugger/recording/recording.hpp"
#include "debugger/recording/reply_changes.hpp"
#include "debugger/sass/listing.hpp"

namespace warpsight::recording {

// A failure to write never disturbs the session: it ends the recording, and is kept in trouble().
class Log {
 public:
  explicit Log(const Path& path);

  Moment moment() const { return moment_; }
  const std::string& trouble() const { return trouble_; }

  void backend_started();
  void backend_lost(std::string_view how);
  void query(const Context& context, const std::string& text, Future<mi::Reply> reply);
  // Logs the action before `send` can cause anything.
  Future<mi::Reply> action(const Context& context, const std::string& text, Effect effect,
                           const std::function<Future<mi::Reply>()>& send);
  // Their backend has gone, so they will never be answered.
  void forget_unanswered();
  void record(const mi::Record& record);
  void program_output(std::string_view bytes);
  void interrupt(bool asked_by_user);
  void command(const std::string& text);
  void stop(std::string_view command, const SessionImage& image);
  void file(std::string_view path, std::string_view bytes, bool whole);
  void listing(const sass::BareCode& code, const sass::Listing& listing);

  void flush();
  void finish();

 private:
  struct Awaited {
    Future<mi::Reply> reply;
    std::optional<std::size_t> action;  // Its number. Empty for a query.
    bool withheld = false;
    std::string moment;
    std::string context;
    std::string text;
  };

  void write(std::string_view type, std::initializer_list<std::string_view> fields);
  void happen(std::string_view type, std::string_view first, std::string_view second = {});
  void write_output(bool even_unfinished_line);
  void write_replies();
  void write_answer(const Awaited& query, const std::string& result, const std::string& output, const std::string& log);
  void guarded(const std::function<void()>& work);
  void flush_soon();

  EventWriter writer_;
  EnvironmentFilter filter_;
  ReplyChanges changes_;
  std::string trouble_;
  bool finished_ = false;
  Moment moment_ = 0;
  std::size_t action_count_ = 0;
  std::deque<Awaited> awaited_;
  std::string output_;
  bool running_ = false;
  bool steered_ = false;                                              // Since the last command.
  bool interrupted_ = false;                                          // The same.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> blobs_;  // By size and hash.
  std::map<std::pair<std::string, bool>, std::size_t> files_;         // The latest blob of a file, or of its start.
  std::set<sass::BareCode> listings_;
  bool flush_is_due_ = false;
  Timer flush_timer_;
};

}  // namespace warpsight::recording
