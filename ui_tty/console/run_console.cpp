#include "ui_tty/console/run_console.hpp"

#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "ui_tty/console/console.hpp"
#include "ui_tty/console/screen/terminal.hpp"

namespace warpsight {
namespace console {
namespace {

// While answers or output stream in, they are painted in batches this far apart.
constexpr auto batch_time = std::chrono::milliseconds(40);

class ConsoleLoop {
 public:
  explicit ConsoleLoop(Interpreter& interpreter) : console_(interpreter, [this] { paint_soon(); }) {}

  int run(const Startup& startup) {
    // The first job paints, so that the screen is up, and says that it is loading, before anything slow begins.
    console_.model().enqueue([this, &startup] {
      paint();
      console_.start(startup);
    });
    while (!console_.finished() && !ending_signal_) run_one_event();
    if (console_.open_failure()) throw Error(*console_.open_failure());
    return ending_signal_ ? 128 + *ending_signal_ : console_.model().interpreter.memory().quit_code;
  }

 private:
  void paint() {
    paint_due_.reset();
    paint_timer_.cancel();
    const auto size = terminal_.size();
    terminal_.show(console_.draw(size.width, size.height));
    console_.fetch();
  }

  // A new stop is drawn at once, since drawing is what asks for its view.
  void paint_soon() {
    const auto& model = console_.model();
    const bool new_view = std::exchange(view_number_, model.view.view_number()) != model.view.view_number();
    const bool at_once = new_view || (console_.idle() && !model.running_long());
    const auto due = Clock::now() + (at_once ? Duration::zero() : batch_time);
    if (paint_due_ && *paint_due_ <= due) return;
    paint_due_ = due;
    paint_timer_.start(due - Clock::now(), [this] { paint(); });
  }

  void read_input() {
    const auto inputs = terminal_.read();
    if (!inputs) {
      ending_signal_ = SIGHUP;
      return;
    }
    for (const auto& input : *inputs) {
      if (console_.finished()) return;
      if (input.key == keys::control('z')) {
        terminal_.suspend();
      } else if (input.key == keys::control('l')) {
        terminal_.refit();
      } else {
        console_.on_input(input);
      }
    }
    if (!console_.finished()) paint();
  }

  void on_signal(int signal) {
    if (signal == SIGTERM || signal == SIGHUP) {
      ending_signal_ = signal;
      return;
    }
    if (signal == SIGTSTP) {
      terminal_.suspend();
    } else if (signal == SIGINT) {
      console_.on_input({keys::control('c')});
    } else {
      terminal_.refit();
    }
    paint();
  }

  std::optional<int> ending_signal_;
  std::optional<Clock::time_point> paint_due_;
  std::uint64_t view_number_ = 0;
  Timer paint_timer_;
  // This must be constructed before the terminal, so that ncurses leaves these signals to us.
  SignalWatch signals_{{SIGWINCH, SIGTSTP, SIGCONT, SIGINT, SIGTERM, SIGHUP},
                       [this](int signal) { on_signal(signal); }};
  Terminal terminal_;
  Console console_;
  ReadWatch keyboard_{STDIN_FILENO, [this] { read_input(); }};
};

}  // namespace
}  // namespace console

bool console_is_possible() { return console::terminal_is_capable(); }

int run_console(Interpreter& interpreter, const Startup& startup) {
  return console::ConsoleLoop(interpreter).run(startup);
}

}  // namespace warpsight
