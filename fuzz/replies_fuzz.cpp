// What the session makes of cuda-gdb's replies. An input is one edit of a real reply: it picks a command and one of
// its queries, and says what to put where in the answer.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <set>

#include "debugger/recording/commands.hpp"
#include "fuzz/replayed_session.hpp"

using namespace warpsight;

namespace {

constexpr auto recordings = std::to_array({"tour.recording", "illegal_address.recording", "held_warp.recording"});
constexpr auto commands = std::to_array({"backtrace", "info locals", "info args", "print tid", "print -lanes tid",
                                         "print -block tid", "info registers", "registers", "find-thread tid == 5",
                                         "x/4x $pc", "launcher", "py-bt", "up", "cuda lane 3", "cuda block 0 thread 1",
                                         "disassemble", "memory shared hex[4] 0x400", "list", "explain"});

struct Edit {
  std::string operation;  // Of the queries whose replies it changes.
  bool in_console_output = false;
  std::size_t offset = 0;
  std::size_t erased = 0;
  std::string_view inserted;

  std::string applied_to(std::string text) const { return text.replace(offset % (text.size() + 1), erased, inserted); }
};

class EditingBackend : public Backend {
 public:
  EditingBackend(std::unique_ptr<Backend> real, const Edit& edit, std::set<std::string>& asked)
      : real_(std::move(real)), edit_(edit), asked_(asked) {}

  Future<mi::Reply> ask(const Context& context, const mi::Command& query) override {
    auto reply = real_->ask(context, query).get();
    const auto operation = recording::operation_of(query.text());
    if (reply.ok()) asked_.insert(operation);
    if (operation == edit_.operation && edit_.in_console_output) reply.output = edit_.applied_to(reply.output);
    if (operation == edit_.operation && !edit_.in_console_output)
      reply.result = mi::Record::parse(edit_.applied_to(std::string(reply.result.line())));
    const Future<mi::Reply> edited;
    edited.set(std::move(reply));
    return edited;
  }
  Future<mi::Reply> act(const Context& context, const mi::Command& action, Effect effect) override {
    return real_->act(context, action, effect);
  }
  Future<mi::Reply> run_script(const Context& context, const std::string& lines, Effect effect) override {
    return real_->run_script(context, lines, effect);
  }
  void send_input(std::string_view /*bytes*/) override {}
  void interrupt() override {}
  void close() override {}

 private:
  std::unique_ptr<Backend> real_;
  const Edit& edit_;
  std::set<std::string>& asked_;
};

// Gives the operations that the command asked for.
std::set<std::string> run_edited(recording::Tour& tour, std::string_view command, const Edit& edit) {
  std::set<std::string> asked;
  auto options = tour.session_options();
  options.backend = [&, real = options.backend](const auto& flags, Backend::Events events) {
    return std::make_unique<EditingBackend>(real(flags, std::move(events)), edit, asked);
  };
  fuzz::ReplayedSession session(tour, std::move(options));
  session.run("goto-stop 1");
  asked.clear();
  session.run(command);
  return asked;
}

struct Opening {
  recording::Tour* tour = nullptr;
  std::string_view command;
  std::string operation;
};

std::vector<Opening> find_openings() {
  static std::list<recording::Tour> tours;
  std::vector<Opening> openings;
  for (const auto* const name : recordings) {
    auto& tour = tours.emplace_back(fuzz::example(name));
    for (const auto* const command : commands) {
      for (const auto& operation : run_edited(tour, command, {})) openings.push_back({&tour, command, operation});
    }
  }
  if (openings.empty()) std::abort();
  return openings;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::size_t heading_size = 5;
  static const auto openings = find_openings();
  if (size < heading_size) return -1;
  const auto& opening = openings[data[0] % openings.size()];
  run_edited(*opening.tour, opening.command,
             {.operation = opening.operation,
              .in_console_output = data[1] % 4 == 0,
              .offset = (std::size_t{data[2]} << 8) | data[3],
              .erased = data[4] % 32U,
              .inserted = {reinterpret_cast<const char*>(data) + heading_size, size - heading_size}});
  return 0;
}
