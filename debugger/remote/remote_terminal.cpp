#include "debugger/remote/remote_terminal.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/remote/remote_process.hpp"

namespace warpsight::remote {
namespace {

constexpr const char* terminal_source =
#include "debugger/remote/terminal.sh.inc"
    ;

class RemoteTerminal : public ProgramTerminal {
 public:
  RemoteTerminal(const std::shared_ptr<Link>& link, std::function<void(std::string_view)> on_output)
      : scanner_(link->fence_opening(), std::move(on_output),
                 [this](std::string_view words) {
                   if (on_fence_) on_fence_(trim(words));
                 }),
        relay_(link, {.arguments = {"sh", "-c", terminal_source}},
               {.output = [this](std::string_view bytes) { receive(bytes); }}) {
    tasks_.spawn([this, machine = link->name()] {
      try {
        relay_.exited().get();
        fail("Can't open a terminal for the program on {}. That takes /dev/ptmx, and one of perl, python3 and script.",
             machine);
      } catch (const Error&) {
        path_.set_failure(std::current_exception());
      }
    });
  }

  std::string path() const override { return path_.get(); }
  void write(std::string_view input) override { relay_.write(input); }
  void drain() override {}

  void keep_ahead_of(Process& debugger) override {
    on_fence_ = dynamic_cast<RemoteProcess&>(debugger).fence_with(path());
  }

 private:
  void receive(std::string_view bytes) {
    if (!path_.ready()) {
      const auto end = bytes.find('\n');
      first_line_ += bytes.substr(0, end);
      if (end == std::string_view::npos) return;
      path_.set(std::string(trim(first_line_)));
      bytes.remove_prefix(end + 1);
    }
    scanner_.scan(bytes);
  }

  std::string first_line_;
  Future<std::string> path_;
  std::function<void(std::string_view)> on_fence_;
  MarkScanner scanner_;
  RemoteProcess relay_;
  Tasks tasks_;
};

}  // namespace

std::unique_ptr<ProgramTerminal> open_remote_terminal(const std::shared_ptr<Link>& link,
                                                      std::function<void(std::string_view)> on_output) {
  return std::make_unique<RemoteTerminal>(link, std::move(on_output));
}

}  // namespace warpsight::remote
