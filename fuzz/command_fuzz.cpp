// What a user types.

#include <cstdint>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/session/values.hpp"
#include "debugger/targets/dialect.hpp"
#include "fuzz/replayed_session.hpp"

using namespace warpsight;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  Interpreter::is_unfinished(text);
  has_side_effects(text);
  dialect::with_device_casts(text);
  parse_index<BlockIndex>(text);
  parse_register(text);
  printable(text);
  std::vector<NumberedValue> values;
  for (const auto line : split_lines(text))
    values.push_back({static_cast<std::uint32_t>(values.size()), std::string(line)});
  fold_values(values);
  const std::initializer_list<std::function<void()>> refusing{
      [&] { parse_breakpoint(text); }, [&] { shell_split(text); }, [&] { parse_duration(text); },
      [&] { path_in(text, ""); }, [&] { parse_number(text, {static_cast<NumberFormat::Kind>(size % 5), 2}); }};
  for (const auto& parse : refusing) {
    try {
      parse();
    } catch (const Error&) {
      continue;
    }
  }
  static recording::Tour tour(fuzz::example("tour.recording"));
  fuzz::ReplayedSession session(tour, tour.session_options());
  session.run("goto-stop 1");
  session.run(text);
  session.interpreter().complete(text);
  return 0;
}
