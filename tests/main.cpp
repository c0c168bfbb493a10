#include <fmt/format.h>

#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <clocale>

#include "tests/support/fixtures.hpp"

namespace {

// Catch2 only counts skipped tests. A skip is a promise not checked, so name each.
class SkipLister : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;

  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    if (stats.totals.testCases.skipped > 0) skipped_.push_back(stats.testInfo->name);
  }

  void testRunEnded(const Catch::TestRunStats& stats) override {
    for (const auto& name : skipped_) fmt::print("skipped: {}\n", name);
    const auto& cases = stats.totals.testCases;
    fmt::print("{} passed, {} failed, {} skipped\n", cases.passed, cases.failed, cases.skipped);
    std::fflush(stdout);
  }

 private:
  std::vector<std::string> skipped_;
};

}  // namespace

CATCH_REGISTER_LISTENER(SkipLister)

int main(int argc, char** argv) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  warpsight::testing::isolate_user_folders();
  return Catch::Session().run(argc, argv);
}
