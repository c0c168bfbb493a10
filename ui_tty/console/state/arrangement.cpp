#include "ui_tty/console/state/arrangement.hpp"

#include <algorithm>
#include <array>

namespace warpsight::console {
namespace {

constexpr std::array<PaneLabel, pane_count> pane_labels{{{'1', "Source"},
                                                         {'2', "SASS"},
                                                         {'X', "PTX"},
                                                         {'3', "Locals"},
                                                         {'4', "Registers"},
                                                         {'5', "Stack"},
                                                         {'B', "Breakpoints"},
                                                         {'6', "Watch"},
                                                         {'7', "Memory"},
                                                         {'8', "GPU"},
                                                         {'9', "Diagnosis"},
                                                         {'0', "Output"},
                                                         {':', "Commands"}}};

template <class Matches>
std::optional<PaneId> pane_whose_label(Matches matches) {
  const auto found = std::ranges::find_if(pane_labels, matches);
  return found != pane_labels.end() ? std::optional(static_cast<PaneId>(found - pane_labels.begin())) : std::nullopt;
}

}  // namespace

PaneLabel label_of(PaneId pane) { return pane_labels[static_cast<int>(pane)]; }

std::optional<PaneId> pane_titled(std::string_view title) {
  return pane_whose_label([&](PaneLabel label) { return label.title == title; });
}

std::optional<PaneId> pane_with_key(char32_t key) {
  return pane_whose_label([&](PaneLabel label) { return static_cast<char32_t>(label.key) == key; });
}

Arrangement::Arrangement() {
  for (int pane = 0; pane < pane_count; ++pane) order.push_back(static_cast<PaneId>(pane));
}

void Arrangement::raise(PaneId pane) {
  const auto found = std::ranges::find(order, pane);
  std::rotate(order.begin(), found, found + 1);
}

void Arrangement::activate(PaneId pane) {
  raise(pane);
  active = pane;
}

}  // namespace warpsight::console
