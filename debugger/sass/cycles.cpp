#include "debugger/sass/cycles.hpp"

#include <algorithm>
#include <limits>

namespace warpsight::sass {

// Tarjan's method, with a stack of its own, since a function can be a path of a hundred thousand nodes.
std::vector<std::vector<std::size_t>> find_cycles(
    const std::vector<std::size_t>& members, const std::function<std::vector<std::size_t>(std::size_t)>& successors) {
  constexpr std::size_t unseen = 0;
  constexpr std::size_t finished = std::numeric_limits<std::size_t>::max();
  struct Visit {
    std::size_t member;
    std::size_t order;
    std::vector<std::size_t> waiting;
    bool leads_to_itself = false;
  };
  std::vector<std::size_t> lowest(members.size(), unseen);
  std::vector<std::size_t> open;
  std::vector<Visit> path;
  std::vector<std::vector<std::size_t>> found;
  const auto enter = [&](std::size_t member) {
    open.push_back(member);
    lowest[member] = open.size();
    path.push_back({member, open.size(), successors(members[member])});
  };
  const auto close = [&](const Visit& root) {
    std::vector<std::size_t> component;
    for (; open.size() >= root.order; open.pop_back()) {
      lowest[open.back()] = finished;
      component.push_back(members[open.back()]);
    }
    std::ranges::sort(component);
    if (component.size() > 1 || root.leads_to_itself) found.push_back(std::move(component));
  };

  for (std::size_t root = 0; root < members.size(); ++root) {
    if (lowest[root] == unseen) enter(root);
    while (!path.empty()) {
      auto& visit = path.back();
      if (visit.waiting.empty()) {
        if (lowest[visit.member] == visit.order) close(visit);
        path.pop_back();
        continue;
      }
      const auto position = std::ranges::lower_bound(members, visit.waiting.back());
      const auto next = static_cast<std::size_t>(position - members.begin());
      const bool is_member = position != members.end() && *position == visit.waiting.back();
      if (is_member && lowest[next] == unseen) {
        enter(next);
        continue;
      }
      if (is_member) lowest[visit.member] = std::min(lowest[visit.member], lowest[next]);
      visit.leads_to_itself |= is_member && next == visit.member;
      visit.waiting.pop_back();
    }
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace warpsight::sass
