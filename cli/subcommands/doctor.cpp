#include "base/error.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/views/doctor_view.hpp"

namespace warpsight {
namespace {

class Doctor : public Subcommand {
 public:
  Flags flags() override {
    return {{{"--json", "", "Print one JSON object", &json_}},
            {"[PROGRAM]", "A program or library to check too", &programs_}};
  }

  int run(CommonOptions& options) override {
    if (programs_.size() > 1) fail("Name one program at most.");
    const auto program = programs_.empty() ? std::nullopt : std::optional(programs_.front());
    const auto checkup = doctor::examine(options.machine(), program, [this](const doctor::Finding& finding) {
      if (!json_) print(finding_text(finding));
    });
    json_ ? print_raw(checkup_document(checkup)) : print(checkup_summary(checkup));
    return checkup.ok() ? exit_done : exit_failed;
  }

 private:
  bool json_ = false;
  std::vector<std::string> programs_;
};

}  // namespace

std::unique_ptr<Subcommand> make_doctor() { return std::make_unique<Doctor>(); }

}  // namespace warpsight
