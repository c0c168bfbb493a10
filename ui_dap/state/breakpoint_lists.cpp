#include "ui_dap/state/breakpoint_lists.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::dap {
namespace {

// "block 5 thread 41 if i > 0" names a thread, while "block == 5" tests a variable.
bool starts_with_coordinates(std::string_view condition) {
  const auto word = take_word(condition);
  return (word == "block" || word == "thread") && take_triple(condition).has_value();
}

BreakpointRequest request_for(const WantedBreakpoint& wanted) {
  if (wanted.location.empty()) fail("The breakpoint has no place.");
  if ((wanted.location + wanted.condition).find_first_of("\r\n") != std::string::npos) {
    fail("A breakpoint and its condition must be on one line.");
  }
  const bool needs_if = !wanted.condition.empty() && !starts_with_coordinates(wanted.condition);
  return parse_breakpoint(fmt::format("{} {}{}", wanted.location, needs_if ? "if " : "", wanted.condition));
}

struct HitRule {
  int ignored = 0;
  bool only_once = false;
};

HitRule parse_hit_condition(std::string_view text) {
  if (text.empty()) return {};
  const auto sign = trim(text.substr(0, text.find_first_of("0123456789")));
  const auto count = parse_unsigned(trim(text.substr(sign.size())));
  const bool is_exact = sign == "==" || sign == "=";
  if (!count || *count > INT32_MAX || !(sign.empty() || sign == ">=" || sign == ">" || is_exact)) {
    fail("'{}' is not a hit count. Write 5 to stop from the fifth hit on, > 5, or == 5.", text);
  }
  return {std::max(0, static_cast<int>(*count) - (sign == ">" ? 0 : 1)), is_exact};
}

}  // namespace

WantedBreakpoint wanted_breakpoint(std::string location, const Arguments& fields) {
  const auto trimmed = [&](const std::string& name) { return std::string(trim(fields.text(name).value_or(""))); };
  auto message = trimmed("logMessage");
  std::ranges::replace_if(message, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  return {std::move(location), trimmed("condition"), trimmed("hitCondition"), std::move(message)};
}

void BreakpointLists::set(Entry& entry) {
  try {
    if (!refusal.empty()) throw Error(refusal);
    const auto hits = parse_hit_condition(entry.wanted.hit_condition);
    auto request = request_for(entry.wanted);
    request.temporary = hits.only_once;
    entry.number = session_.add_breakpoint(request).number;
    if (hits.ignored > 0) session_.set_ignore_count(*entry.number, hits.ignored);
  } catch (const Error& error) {
    entry.error = error.what();
    if (find(entry) != nullptr) session_.delete_breakpoint(*entry.number);
    entry.number.reset();
  }
}

const Breakpoint* BreakpointLists::find(const Entry& entry) const {
  const auto& all = session_.breakpoints();
  const auto found = std::ranges::find(all, entry.number, [](const auto& each) { return std::optional(each.number); });
  return found != all.end() ? &*found : nullptr;
}

Json BreakpointLists::describe(const Entry& entry) {
  Json json{{"id", entry.id}, {"verified", false}};
  auto line = entry.wanted.line;
  const auto* const breakpoint = find(entry);
  if (breakpoint == nullptr) {
    json["reason"] = "failed";
    json["message"] = entry.number ? "It has had its one hit, or a command has deleted it." : entry.error;
  } else if (!breakpoint->request.enabled) {
    json["message"] = "A command has disabled it.";
  } else if (breakpoint->request.kind == BreakpointRequest::Kind::launch) {
    json["verified"] = true;
  } else if (breakpoint->places.empty()) {
    json["reason"] = "pending";
    json["message"] = "Pending until its code is loaded.";
  } else {
    const auto place = breakpoint->places.front();
    json["verified"] = true;
    if (place.line) line = place.line;
    if (place.pc) json["instructionReference"] = fmt::format("{:#x}", *place.pc);
    if (place.line && !entry.wanted.line) json["source"] = sources_.describe(place.file);
  }
  if (line) json["line"] = *line - 1 + editor_.first_line;
  return json;
}

bool BreakpointLists::is_empty(std::string_view list) const {
  const auto known = lists_.find(list);
  return known == lists_.end() || known->second.empty();
}

Json BreakpointLists::replace(std::string_view list, const std::vector<WantedBreakpoint>& wanted) {
  auto& entries = lists_[std::string(list)];
  auto earlier = std::exchange(entries, {});
  auto described = Json::array();
  for (const auto& each : wanted) {
    const auto same = std::ranges::find(earlier, each, &Entry::wanted);
    if (same != earlier.end() && find(*same) != nullptr) {
      entries.push_back(std::move(*same));
      earlier.erase(same);
    } else {
      set(entries.emplace_back(Entry{++last_id_, each}));
    }
    described.push_back(entries.back().announced = describe(entries.back()));
  }
  for (const auto& entry : earlier) {
    if (find(entry) != nullptr) session_.delete_breakpoint(*entry.number);
  }
  return described;
}

void BreakpointLists::prepare_log_messages(bool goes_on) {
  for (const auto& [list, entries] : lists_) {
    for (const auto& entry : entries) {
      if (entry.wanted.log_message.empty() || find(entry) == nullptr) continue;
      std::vector<std::string> commands{"silent", "log-message " + entry.wanted.log_message};
      if (goes_on) commands.emplace_back("continue");
      session_.set_commands(*entry.number, std::move(commands));
    }
  }
}

void BreakpointLists::rearm() {
  for (auto& [list, entries] : lists_) {
    for (auto& entry : entries) {
      if (!entry.number || entry.wanted.hit_condition.empty()) continue;
      if (find(entry) != nullptr) session_.delete_breakpoint(*entry.number);
      set(entry);
    }
  }
}

void BreakpointLists::announce_changes() {
  for (auto& [list, entries] : lists_) {
    if (list == launches) continue;
    for (auto& entry : entries) {
      auto now = describe(entry);
      if (now == std::exchange(entry.announced, now)) continue;
      editor_.send_event("breakpoint", {{"reason", "changed"}, {"breakpoint", std::move(now)}});
    }
  }
}

std::pair<std::string_view, std::optional<int>> BreakpointLists::identify(int number) const {
  for (const auto& [list, entries] : lists_) {
    const auto entry = std::ranges::find(entries, std::optional(number), &Entry::number);
    if (entry == entries.end() || list == launches) continue;
    if (list == functions) return {"function breakpoint", entry->id};
    return {list == instructions ? "instruction breakpoint" : "breakpoint", entry->id};
  }
  return {"breakpoint", std::nullopt};
}

}  // namespace warpsight::dap
