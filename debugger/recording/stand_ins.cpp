#include "debugger/recording/stand_ins.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/sass/listing.hpp"

namespace warpsight::recording {
namespace {

[[noreturn]] void refuse_as_unrecorded() { throw Error(std::string(not_recorded_message)); }

class AbsentProcess : public Process {
 public:
  void write(std::string_view /*bytes*/) override {}
  void close_input() override {}
  void signal(int /*number*/) override {}
  std::optional<int> id() const override { return std::nullopt; }
  Future<ExitStatus> exited() const override {
    constexpr int not_found = 127;
    const Future<ExitStatus> status;
    status.set({.code = not_found});
    return status;
  }
};

class AbsentScratch : public Scratch {
 public:
  std::string path() const override { return "/nonexistent"; }
  std::string write(std::string_view /*name*/, std::string_view /*bytes*/) override { refuse_as_unrecorded(); }
};

class RecordedMachine : public Machine {
 public:
  RecordedMachine(const Recording& recording, const Answers& answers) : recording_(recording), answers_(answers) {}

  // So that no source is looked for here, where it may have been edited since.
  bool is_local() const override { return true; }
  std::unique_ptr<Process> start(const Invocation& /*invocation*/, Process::Handlers handlers) override {
    if (handlers.errors) handlers.errors(not_recorded_message);
    return std::make_unique<AbsentProcess>();
  }
  std::unique_ptr<ProgramTerminal> open_terminal(std::function<void(std::string_view)> /*on_output*/) override {
    refuse_as_unrecorded();
  }
  std::unique_ptr<Scratch> make_scratch() override { return std::make_unique<AbsentScratch>(); }
  std::optional<std::string> search_for(std::string_view program) override { return std::string(program); }

  std::optional<std::string> read_file(const std::string& path, std::size_t limit) override {
    auto versions = recording_.files.find(path);
    if (std::error_code ignored; versions == recording_.files.end()) {
      // A scenario's folder may be elsewhere than it was.
      const auto relative = Path(path).lexically_relative(std::filesystem::current_path(ignored));
      versions = recording_.files.find((recording_.folder / relative).lexically_normal().string());
    }
    if (versions == recording_.files.end()) return std::nullopt;
    const RecordedFile* chosen = nullptr;
    for (const auto& version : versions->second) {
      const bool suffices = version.whole || version.bytes.size() >= limit;
      if (suffices && (chosen == nullptr || version.moment <= answers_.moment())) chosen = &version;
    }
    return chosen != nullptr ? std::optional<std::string>(chosen->bytes.substr(0, limit)) : std::nullopt;
  }

 private:
  const Recording& recording_;
  const Answers& answers_;
};

class RecordedListings : public sass::ListingStore {
 public:
  explicit RecordedListings(const Recording& recording) : recording_(recording) {}

  std::optional<sass::Listing> load(const sass::BareCode& code) override {
    const auto found = recording_.listings.find({code.architecture, code.bytes});
    if (found == recording_.listings.end()) return std::nullopt;
    return sass::Listing{found->second.start, std::string(found->second.lines)};
  }
  void save(const sass::BareCode& /*code*/, const sass::Listing& /*listing*/) override {}

 private:
  const Recording& recording_;
};

}  // namespace

Future<mi::Reply> RecordedBackend::ask(const Context& context, const mi::Command& query) {
  const Future<mi::Reply> reply;
  reply.set(answers_.to(context, query.text()));
  return reply;
}

Future<mi::Reply> RecordedBackend::run_script(const Context& /*context*/, const std::string& /*lines*/,
                                              Effect /*effect*/) {
  fail("{} A replay has no cuda-gdb, so it can't run or change anything.", not_recorded_message);
}

SessionOptions replay_options(const Recording& recording, Answers& answers, BackendFactory backend) {
  return {.machine = std::make_shared<RecordedMachine>(recording, answers),
          .backend = std::move(backend),
          .read_dumps_directly = false};
}

void use_recorded_listings(Session& session, const Recording& recording) {
  session.disassembler().use_store(std::make_shared<RecordedListings>(recording));
}

}  // namespace warpsight::recording
