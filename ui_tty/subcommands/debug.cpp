#include "base/error.hpp"
#include "ui_tty/subcommands/subcommand.hpp"

namespace warpsight {
namespace {

class Debug : public Subcommand {
 public:
  Flags flags() override { return {}; }
  int run(CommonOptions& /*options*/) override { fail("Name a subcommand. See 'warpsight --help'."); }
};

}  // namespace

std::unique_ptr<Subcommand> make_debug() { return std::make_unique<Debug>(); }

}  // namespace warpsight
