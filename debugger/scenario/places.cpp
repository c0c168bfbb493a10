#include "debugger/scenario/places.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "debugger/binary/names.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::scenario {
namespace {

bool has_tail(std::string_view whole, std::string_view tail, std::string_view separator) {
  return whole.ends_with(tail) &&
         (whole.size() == tail.size() || whole.substr(0, whole.size() - tail.size()).ends_with(separator));
}

bool is_same_file(std::string_view actual, std::string_view expected) {
  while (expected.starts_with("./") || expected.starts_with("../")) expected.remove_prefix(expected.find('/') + 1);
  return expected.empty() || has_tail(actual, expected, "/");
}

// Namespaces, template arguments and parameters may be left out.
bool is_same_function(const std::string& actual, const std::string& expected) {
  const auto name = sass::short_name(actual);
  return actual == expected || has_tail(name, expected, "::") ||
         has_tail(name.substr(0, name.find('<')), expected, "::");
}

}  // namespace

bool is_at(const Frame& frame, const PlaceFilter& where) {
  if (where.place && (frame.line != where.place->line || !is_same_file(frame.file, where.place->file))) return false;
  return where.function.empty() || is_same_function(frame.function, where.function);
}

bool is_at(const std::vector<Frame>& frames, const PlaceFilter& where) {
  if (!where.place && where.function.empty()) return true;
  bool reached_user_code = false;
  for (const auto& frame : frames) {
    if (is_at(frame, where)) return true;
    reached_user_code |= is_user_code(frame);
    if (reached_user_code && !frame.inlined) break;
  }
  return false;
}

bool is_in(BlockIndex block, ThreadIndex thread, const PlaceFilter& where) {
  return where.block.value_or(block) == block && where.thread.value_or(thread) == thread;
}

bool is_in(const Focus& focus, const PlaceFilter& where) {
  const auto* const gpu = std::get_if<GpuFocus>(&focus);
  return gpu != nullptr ? is_in(gpu->block, gpu->thread, where) : !where.block && !where.thread;
}

std::string phrase_for(const Frame& frame) {
  std::string phrase;
  if (!place(frame).empty()) phrase += " at " + place(frame);
  if (!frame.function.empty()) phrase += " in " + sass::short_name(frame.function);
  return phrase;
}

std::string phrase_for(BlockIndex block, ThreadIndex thread) {
  return fmt::format(" block {} thread {}", to_string(block), to_string(thread));
}

std::string phrase_for(const Focus& focus) {
  const auto* const gpu = std::get_if<GpuFocus>(&focus);
  return gpu != nullptr ? phrase_for(gpu->block, gpu->thread) : " on the host";
}

}  // namespace warpsight::scenario
