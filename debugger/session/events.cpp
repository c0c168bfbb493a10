#include "debugger/session/events.hpp"

namespace warpsight {

Subscription Listeners::add(std::function<void(const SessionEvent&)> listener) {
  auto subscription = std::make_shared<Subscription::element_type>(std::move(listener));
  listeners_.push_back(subscription);
  return subscription;
}

void Listeners::emit(const SessionEvent& event) {
  std::erase_if(listeners_, [](const auto& listener) { return listener.expired(); });
  // A copy, since a listener may subscribe another.
  for (const auto& weak : std::vector(listeners_)) {
    if (const auto listener = weak.lock()) (*listener)(event);
  }
}

}  // namespace warpsight
