#include "tests/support/console_driver.hpp"

#include <clocale>

#include "base/error.hpp"

namespace warpsight::testing {

void use_utf8_locale() {
  if (std::setlocale(LC_CTYPE, "C.UTF-8") == nullptr) fail("The tests need the locale C.UTF-8.");
}

ConsoleDriver::ConsoleDriver(int width, int height, SessionOptions options)
    : session(std::move(options)), width_(width), height_(height) {
  use_utf8_locale();
  console_.emplace(interpreter, [this] { changed_ = true; });
}

ConsoleDriver::~ConsoleDriver() {
  console_.reset();
  session.close();
}

void ConsoleDriver::open(const Path& file, const std::vector<std::string>& commands, bool remembering) {
  if (!remembering) std::filesystem::remove(console::preferences_file(weakly_canonical(file)));
  Startup startup{[this, file] {
    session.open(file);
    return Outputs{};
  }};
  for (const auto& command : commands) startup.commands.push_back({command});
  console_->start(startup);
  settle();
  if (console_->open_failure()) throw Error(*console_->open_failure());
}

void ConsoleDriver::settle() {
  const auto& view = console_->model().view;
  do {
    changed_ = false;
    drawn_view_ = view.view_number();
    screen_ = &console_->draw(width_, height_);
    console_->fetch();
    // As the real loop does: at once for a new stop, and otherwise when the answers are in.
    while (!console_->idle() && drawn_view_ == view.view_number()) run_one_event();
  } while (changed_ || !console_->idle());
}

void ConsoleDriver::type(std::string_view ascii) {
  for (const char letter : ascii) press(letter == '\n' ? console::keys::enter : static_cast<console::Key>(letter));
}

void ConsoleDriver::press(console::Key key, int times) {
  while (times-- > 0) {
    console_->on_input({key});
    settle();
  }
}

void ConsoleDriver::click_on(std::string_view text) {
  console_->on_input({console::keys::click, find(text)});
  settle();
  sleep_for(std::chrono::milliseconds(1));  // A click on the map acts after the next draw.
  settle();
}

void ConsoleDriver::resize(int width, int height) {
  width_ = width;
  height_ = height;
  settle();
}

console::Point ConsoleDriver::find(std::string_view wanted) const {
  for (int y = 0; y < screen_->height(); ++y) {
    const auto row = screen_->row(y);
    if (const auto at = row.find(wanted); at != std::string::npos) return {console::width_of(row.substr(0, at)), y};
  }
  fail("'{}' is not on the screen:\n{}", wanted, text());
}

std::string ConsoleDriver::row_with(std::string_view wanted) const { return screen_->row(find(wanted).y); }

}  // namespace warpsight::testing
