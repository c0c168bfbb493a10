#include "base/error.hpp"
#include "cli/subcommands/interactive.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/recording/tour.hpp"

namespace warpsight {
namespace {

class Replay : public Subcommand {
 public:
  Flags flags() override {
    Flags flags{.operands = {"RECORDING", "A file made by --record", &files_}};
    interactive_.declare(flags);
    return flags;
  }

  int run(CommonOptions& /*options*/) override {
    if (files_.size() != 1) fail("Name one recording. See 'warpsight replay --help'.");
    recording::Tour tour(files_.front());
    Session session(tour.session_options());
    Interpreter interpreter(session);
    tour.guide(interpreter);
    return interactive_.run(interpreter, [&] { return tour.begin(); });
  }

 private:
  std::vector<std::string> files_;
  InteractiveOptions interactive_;
};

}  // namespace

std::unique_ptr<Subcommand> make_replay() { return std::make_unique<Replay>(); }

}  // namespace warpsight
