#include "cli/subcommands/subcommand.hpp"
#include "ui_dap/server.hpp"

namespace warpsight {
namespace {

class Dap : public Subcommand {
 public:
  Flags flags() override { return {}; }

  int run(CommonOptions& options) override {
    dap::serve([&] { return options.machine(); }, options.source_mappings());
    return exit_done;
  }
};

}  // namespace

std::unique_ptr<Subcommand> make_dap() { return std::make_unique<Dap>(); }

}  // namespace warpsight
