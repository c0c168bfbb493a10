#include "debugger/inspect/ptx.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"

namespace warpsight {
namespace {

constexpr std::size_t deepest_inlining = 256;

struct PtxHeading {
  std::string_view name;
  bool is_kernel = false;
};

// ".visible .entry NAME(" or ".func (.param .b32 result) NAME("
std::optional<PtxHeading> parse_heading(std::string_view line) {
  auto word = take_word(line);
  if (word == ".visible" || word == ".weak") word = take_word(line);
  if (word != ".entry" && word != ".func") return std::nullopt;
  if (line.starts_with('(')) line = trim(line.substr(line.find(')') + 1));
  return PtxHeading{line.substr(0, line.find_first_of("( \t;{")), word == ".entry"};
}

std::string_view without_comment(std::string_view line) { return trim(line.substr(0, line.find("//"))); }

std::map<std::uint64_t, std::string> file_table(const std::vector<std::string_view>& lines) {
  std::map<std::uint64_t, std::string> files;
  for (auto line : lines) {
    line = trim(line);
    if (take_word(line) != ".file") continue;
    const auto number = parse_unsigned(take_word(line));
    if (number && line.starts_with('"')) files[*number] = line.substr(1, line.find('"', 1) - 1);
  }
  return files;
}

// Follows ".loc FILE LINE COLUMN, function_name L, inlined_at FILE LINE COLUMN". The place inlined at had a .loc of its
// own earlier, which gives the rest of the chain.
class Locations {
 public:
  explicit Locations(std::map<std::uint64_t, std::string> files) : files_(std::move(files)) {}

  const std::vector<Frame>& current() const { return current_; }

  void move_to(std::string_view operands) {
    constexpr std::string_view keyword = "inlined_at";
    const auto here = parse_place(operands);
    current_ = frames_of(here);
    if (const auto at = operands.find(keyword); at != std::string_view::npos) {
      const auto caller = parse_place(operands.substr(at + keyword.size()));
      const auto known = chains_.find(caller);
      const auto outer = known != chains_.end() ? known->second : frames_of(caller);
      if (!current_.empty()) current_[0].inlined = true;
      if (outer.size() < deepest_inlining) current_.insert(current_.end(), outer.begin(), outer.end());
    }
    chains_[here] = current_;
  }

 private:
  using Place = std::array<std::uint64_t, 3>;

  static Place parse_place(std::string_view text) {
    text = trim(text.substr(0, text.find(',')));
    Place place{};
    for (auto& part : place) part = parse_unsigned(take_word(text)).value_or(0);
    return place;
  }

  std::vector<Frame> frames_of(const Place& place) const {
    const auto file = files_.find(place[0]);
    if (file == files_.end() || place[1] == 0 || place[1] > INT32_MAX) return {};
    return {{.file = file->second, .line = static_cast<int>(place[1])}};
  }

  std::map<std::uint64_t, std::string> files_;
  std::map<Place, std::vector<Frame>> chains_;
  std::vector<Frame> current_;
};

ListingLine statement(std::string_view text, const Locations& locations) {
  ListingLine line;
  for (auto rest = text; !rest.empty();) line.text.append(line.text.empty() ? "" : " ").append(take_word(rest));
  if (text.ends_with(':')) {
    line.kind = ListingLine::Kind::label;
  } else if (text.starts_with('.') || text == "{" || text == "}" || text == ")") {
    line.kind = ListingLine::Kind::directive;
  } else {
    line.frames = locations.current();
  }
  return line;
}

}  // namespace

void note_ptx_line(std::string_view line, InventoryBuilder& builder) {
  auto* const unit = builder.last_unit();
  if (unit == nullptr || !line.starts_with('.')) return;
  auto operands = without_comment(line);
  const auto directive = take_word(operands);
  if (directive == ".version") {
    unit->ptx_version = parse_release(operands);
  } else if (directive == ".target") {
    const auto named = parse_architecture(trim(operands.substr(0, operands.find(','))));
    if (named && unit->architecture.number == 0) unit->architecture = *named;
    if (contains(operands, "debug")) unit->debug = DebugLevel::full;
  } else if (directive == ".file") {
    unit->debug = std::max(unit->debug.value_or(DebugLevel::none), DebugLevel::lines);
  } else if (const auto heading = parse_heading(line); heading && heading->is_kernel) {
    builder.add_routine(heading->name, true, std::nullopt);
  }
}

PtxFunction ptx_function(std::string_view text, std::string_view mangled) {
  const auto lines = split_lines(text);
  Locations locations(file_table(lines));
  PtxFunction function;
  std::ptrdiff_t depth = 0;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const auto line = without_comment(lines[at]);
    if (line.empty()) continue;
    if (function.lines.empty()) {
      const auto heading = parse_heading(line);
      if (!heading || heading->name != mangled) continue;
    }
    if (auto operands = line; take_word(operands) == ".loc") {
      locations.move_to(operands);
      continue;
    }
    function.lines.push_back(statement(line, locations));
    function.numbers.push_back(static_cast<int>(at + 1));
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
    if (depth <= 0 && line.ends_with('}')) return function;
    if (depth <= 0 && line.ends_with(';') && !line.starts_with(".pragma")) function = {};  // Only a declaration.
  }
  return function;
}

}  // namespace warpsight
