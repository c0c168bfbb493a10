#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpsight {

// The session's state(), target(), context(), breakpoints() or epoch() may now differ.
struct StateChanged {};
struct ProgramOutput {
  std::string_view bytes;
};
// Something to tell the user that answers no command: a logged trap, a dprintf or a warning.
struct Notice {
  std::string text;
  bool warning = false;
  bool from_gdb = false;  // The words are cuda-gdb's own.
};
using SessionEvent = std::variant<StateChanged, ProgramOutput, Notice>;

// Listens until it is destroyed.
using Subscription = std::shared_ptr<std::function<void(const SessionEvent&)>>;

class Listeners {
 public:
  [[nodiscard]] Subscription add(std::function<void(const SessionEvent&)> listener);
  void emit(const SessionEvent& event);
  void warn(std::string text) { emit(Notice{std::move(text), true}); }

 private:
  std::vector<std::weak_ptr<Subscription::element_type>> listeners_;
};

}  // namespace warpsight
