#include "debugger/scenario/expectation.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/model/report.hpp"
#include "debugger/scenario/comparison.hpp"
#include "debugger/scenario/vocabulary.hpp"
#include "debugger/scenario/words.hpp"
#include "debugger/session/values.hpp"

namespace warpsight::scenario {
namespace {

constexpr auto nowhere = std::string_view::npos;

// They are searched for in this order, so that a template's < and > count only if there is no other operator.
constexpr std::array<std::pair<std::string_view, Relation>, 6> relation_signs{{{"==", Relation::equal},
                                                                               {"!=", Relation::not_equal},
                                                                               {"<=", Relation::less_or_equal},
                                                                               {">=", Relation::greater_or_equal},
                                                                               {"<", Relation::less},
                                                                               {">", Relation::greater}}};

bool is_among(const WordList& words, std::string_view word) { return std::ranges::count(words, word) != 0; }

WordList joined(WordList first, const WordList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <class Index>
Index take_coordinates(std::string_view& text, std::string_view name) {
  if (const auto index = take_index<Index>(text)) return *index;
  fail("'{0}' takes coordinates, as in '{0} 5' or '{0} (5,0,0)'.", name);
}

LaneId take_lane(std::string_view& text) {
  const auto lane = parse_unsigned(take_word(text));
  if (!lane || *lane >= lanes_per_warp) fail("'lane' takes a number from 0 to 31.");
  return static_cast<LaneId>(*lane);
}

SourcePlace take_place(std::string_view& text) {
  take_keyword(text, "line");
  auto spelling = take_quoted(text).value_or("");
  if (spelling.empty() || text.starts_with(':')) spelling += take_word(text);
  // A path with spaces needs no quotes: it ends at its line number.
  while (!text.empty() && !parse_unsigned(spelling.substr(spelling.rfind(':') + 1))) {
    spelling += ' ';
    spelling += take_word(text);
  }
  const auto colon = spelling.rfind(':');
  const auto line = parse_unsigned(spelling.substr(colon + 1));
  constexpr std::uint64_t last_line = 1'000'000'000;
  if (!line || *line == 0 || *line > last_line) fail("'at' takes FILE:LINE. For a function, write 'in FUNCTION'.");
  return {colon == nowhere ? "" : spelling.substr(0, colon), static_cast<int>(*line)};
}

const WordList place_filter_words{"at", "in", "block", "thread"};

bool take_place_filter(std::string_view& text, PlaceFilter& where) {
  const auto once = [](bool given, std::string_view name) {
    if (given) fail("'{}' is given twice.", name);
  };
  if (take_keyword(text, "at")) {
    once(where.place.has_value(), "at");
    where.place = take_place(text);
  } else if (take_keyword(text, "block")) {
    once(where.block.has_value(), "block");
    where.block = take_coordinates<BlockIndex>(text, "block");
  } else if (take_keyword(text, "thread")) {
    once(where.thread.has_value(), "thread");
    where.thread = take_coordinates<ThreadIndex>(text, "thread");
  } else if (take_keyword(text, "in")) {
    if (leading_name(text) == "block" || leading_name(text) == "thread") return true;
    once(!where.function.empty(), "in");
    where.function = take_quoted(text).value_or("");
    if (where.function.empty()) where.function = take_word(text);
    if (where.function.empty()) fail("'in' takes a function's name.");
  } else {
    return false;
  }
  return true;
}

// Takes the next word into `chosen` if it is one of `known` and `chosen` is still empty.
bool take_choice(std::string_view& text, const WordList& known, std::string& chosen) {
  const auto word = leading_name(text);
  if (!chosen.empty() || !is_among(known, word)) return false;
  chosen = word;
  return take_keyword(text, word);
}

[[noreturn]] void refuse_next(std::string_view text, const WordList& known) {
  refuse_word("word", take_word(text), known);
}

ExpectStop parse_stop(std::string_view text) {
  const auto kinds = joined(stop_kinds(), report_kinds());
  ExpectStop stop;
  while (!text.empty()) {
    if (take_place_filter(text, stop.where) || take_choice(text, kinds, stop.kind)) continue;
    refuse_next(text, joined(place_filter_words, stop.kind.empty() ? kinds : WordList()));
  }
  return stop;
}

ExpectDiagnosis parse_diagnosis(std::string_view text) {
  if (text.empty()) fail("Say which: 'expect diagnosis illegal_address', for one.");
  const WordList certainties{"proven", "inferred", "unknown"};
  ExpectDiagnosis diagnosis;
  while (!text.empty()) {
    if (take_place_filter(text, diagnosis.where) || take_choice(text, report_kinds(), diagnosis.kind) ||
        take_choice(text, certainties, diagnosis.certainty)) {
      continue;
    }
    const auto quoted = diagnosis.text.empty() ? take_quoted(text) : std::nullopt;
    if (!quoted) refuse_next(text, joined(joined(place_filter_words, certainties), report_kinds()));
    if (quoted->empty()) fail("The text is empty, so this would check nothing.");
    diagnosis.text = *quoted;
  }
  return diagnosis;
}

ExpectFocus parse_focus(std::string_view text) {
  if (text.empty()) fail("Say where: 'expect focus block 0 thread 15', or 'expect focus host'.");
  ExpectFocus focus;
  while (!text.empty()) {
    if (take_keyword(text, "host")) {
      focus.host = true;
    } else if (take_keyword(text, "lane")) {
      focus.lane = take_lane(text);
    } else if (!take_place_filter(text, focus.where)) {
      refuse_next(text, joined(place_filter_words, {"lane", "host"}));
    }
  }
  return focus;
}

ExpectCount parse_count(std::string_view text, bool warps) {
  ExpectCount count{.warps = warps};
  std::optional<std::uint64_t> number;
  while (!text.empty()) {
    if (take_place_filter(text, count.where) || take_choice(text, thread_states(), count.state)) continue;
    const auto* const sign = std::ranges::find_if(relation_signs, [&](auto& s) { return text.starts_with(s.first); });
    if (number || (sign == relation_signs.end() && std::isdigit(static_cast<unsigned char>(text[0])) == 0)) {
      refuse_next(text, joined(place_filter_words, thread_states()));
    }
    if (sign != relation_signs.end()) {
      count.relation = sign->second;
      text = trim(text.substr(sign->first.size()));
    }
    const auto word = take_word(text);
    std::string digits(word);
    std::erase(digits, ',');
    number = parse_unsigned(digits);
    if (!number) fail("'{}' is not a count.", word);
  }
  if (!number) fail("Say how many: 'expect {} 4 at kernel.cu:19', for one.", warps ? "warps" : "threads");
  count.count = *number;
  return count;
}

// Where `keyword` stands as a word of its own, outside brackets and quotes, and is no operand of an expression.
std::size_t find_clause(std::string_view text, std::string_view keyword) {
  auto mask = mask_nested(text, true);
  std::ranges::replace(mask, '\t', ' ');
  mask += ' ';
  const auto spaced = fmt::format(" {} ", keyword);
  for (auto at = mask.find(spaced); at != nowhere; at = mask.find(spaced, at + 1)) {
    const auto before = trim(std::string_view(mask).substr(0, at));
    const bool follows_operator =
        before.empty() || contains("=<+-*/%&|^!~,?:", before.substr(before.size() - 1)) || before.ends_with(" >");
    if (!follows_operator) return at;
  }
  return nowhere;
}

struct Clauses {
  Scope scope;
  std::optional<Tolerance> tolerance;
  std::optional<NumberFormat> format;
};

Tolerance take_tolerance(std::string_view& text) {
  auto word = take_word(text);
  const bool relative = word.ends_with('%') || text.starts_with('%');
  if (word.ends_with('%')) {
    word.remove_suffix(1);
  } else if (relative) {
    take_word(text);
  }
  const auto amount = number_in(word);
  if (!amount || !std::isfinite(*amount) || *amount < 0) fail("'within' takes a tolerance, such as 1e-6 or 0.5%.");
  return {relative ? *amount / 100 : *amount, relative};
}

void take_span(std::string_view& text, Scope& scope) {
  const auto word = take_word(text);
  if (word == "lane" || word == "lanes") {
    scope.span = Scope::Span::warp;
  } else if (word == "thread" || word == "threads") {
    scope.span = Scope::Span::block;
  } else {
    refuse_word("word", word, {"lanes", "threads"});
  }
}

// Removes the `in`, `within` and `as` clauses from the end of `subject`.
Clauses take_clauses(std::string_view& subject) {
  std::size_t start = nowhere;
  for (const auto* const keyword : {"in", "within", "as"}) start = std::min(start, find_clause(subject, keyword));
  if (start == nowhere) return {};
  auto text = trim(subject.substr(start));
  subject = trim(subject.substr(0, start));
  Clauses clauses;
  auto& scope = clauses.scope;
  while (!text.empty()) {
    if (take_keyword(text, "in")) {
      if (text.empty()) fail("Say where: 'in all lanes', 'in any lane' or 'in block 0 thread 15'.");
    } else if (take_keyword(text, "within")) {
      clauses.tolerance = take_tolerance(text);
    } else if (take_keyword(text, "as")) {
      const auto name = take_word(text);
      clauses.format = parse_number_format(name);
      if (!clauses.format) refuse_word("format", name, {"int", "uint", "hex", "float"});
    } else if (take_keyword(text, "all") || take_keyword(text, "every")) {
      take_span(text, scope);
    } else if (take_keyword(text, "any")) {
      scope.any = true;
      take_span(text, scope);
    } else if (take_keyword(text, "block")) {
      scope.block = take_coordinates<BlockIndex>(text, "block");
    } else if (take_keyword(text, "thread")) {
      scope.thread = take_coordinates<ThreadIndex>(text, "thread");
    } else if (take_keyword(text, "lane")) {
      scope.lane = take_lane(text);
    } else {
      refuse_next(text, {"all", "any", "block", "thread", "lane", "within", "in"});
    }
  }
  if (scope.lane && (scope.block || scope.thread)) fail("Give a lane, or a block and thread, but not both.");
  return clauses;
}

// Removes the comparison from the end of `subject`, if the whole of it is one.
std::optional<Comparison> take_comparison(std::string_view& subject) {
  auto mask = mask_nested(subject, true);
  if (contains(mask, "&&") || contains(mask, "||") || contains(mask, "?")) return std::nullopt;
  for (const auto* const other : {"->", "<<", ">>"}) {
    for (auto at = mask.find(other); at != nowhere; at = mask.find(other)) mask.replace(at, 2, "__");
  }
  for (const auto& [sign, relation] : relation_signs) {
    const auto at = mask.rfind(sign);
    if (at == nowhere) continue;
    const auto left = trim(subject.substr(0, at));
    const auto right = trim(subject.substr(at + sign.size()));
    if (left.empty() || right.empty()) fail("'{}' needs a value on each side.", sign);
    if (sign == ">" && contains(mask.substr(0, at), "<") && right.starts_with('(')) return std::nullopt;
    subject = left;
    return Comparison{relation, std::string(right)};
  }
  return std::nullopt;
}

void refuse_side_effects(std::string_view expression) {
  if (has_side_effects(expression)) fail("'{}' would change the program. To compare, write '=='.", expression);
}

// Catches typos such as "1 whithin 0.1". No expression has a name straight after a number.
void refuse_stray_word(std::string_view expected) {
  if (!number_in(take_word(expected)) || expected.empty() || leading_name(expected).empty()) return;
  refuse_next(expected, {"within", "in"});
}

ExpectValue parse_value(std::string_view text) {
  const auto clauses = take_clauses(text);
  if (clauses.format) fail("'as' is for registers. For a value, write a cast.");
  auto comparison = take_comparison(text);
  if (text.empty()) fail("Say which: 'expect value tid == 15', for one.");
  refuse_side_effects(text);
  if (comparison) {
    refuse_stray_word(comparison->expected);
    if (!is_literal(comparison->expected)) refuse_side_effects(comparison->expected);
    comparison->tolerance = clauses.tolerance;
  } else if (clauses.tolerance) {
    fail("'within' needs one comparison, as in 'ratio == 0.5 within 1e-6'.");
  }
  return {std::string(text), comparison, clauses.scope};
}

NumberFormat format_implied_by(std::string_view number) {
  using Kind = NumberFormat::Kind;
  if (number.starts_with("0x") || number.starts_with("0X")) return {Kind::hex};
  if (parse_unsigned(number) || number == "true" || number == "false") return {Kind::unsigned_integer};
  return {parse_signed(number) ? Kind::signed_integer : Kind::floating};
}

ExpectRegister parse_register_value(std::string_view text) {
  const auto clauses = take_clauses(text);
  auto comparison = take_comparison(text);
  if (!comparison) fail("Write a comparison: 'expect register R4 == 0x10', for one.");
  const auto name = parse_register(text);
  if (!name)
    fail("'{}' is not a register such as R4, P0, UR4 or UP0. For others, write 'expect value $pc == …'.", text);
  refuse_stray_word(comparison->expected);
  if (!number_in(comparison->expected)) fail("'{}' is not a number.", comparison->expected);
  comparison->tolerance = clauses.tolerance;
  const auto format = clauses.format.value_or(format_implied_by(comparison->expected));
  if (format.size > sizeof(std::uint32_t)) fail("A register has 32 bits, so it can't be read as {}.", name_of(format));
  return {*name, format, *comparison, clauses.scope};
}

std::string only_text(std::string_view text) {
  const auto quoted = take_quoted(text);
  if (!quoted) fail("Put the text in quotes: {}.", quoted_text(text.empty() ? "done" : text));
  if (!text.empty()) fail("'{}' follows the closing quote. Write a quote inside the text as \\\".", text);
  return *quoted;
}

ExpectText parse_text(std::string_view text, ExpectText::Source source) {
  ExpectText expected{.source = source, .whole_line = take_keyword(text, "line")};
  expected.text = only_text(text);
  if (expected.text.empty()) fail("The text is empty, so this would check nothing.");
  return expected;
}

ExpectExit parse_exit(std::string_view text) {
  constexpr std::uint64_t highest_status = 255;
  if (text.empty()) return {};
  if (text == "nonzero") return {.nonzero = true};
  if (text.starts_with("SIG") && leading_name(text) == text) return {.signal = std::string(text)};
  const auto code = parse_unsigned(text);
  if (code && *code <= highest_status) return {.code = static_cast<int>(*code)};
  fail("'exit' takes a status from 0 to 255, 'nonzero', or a signal such as SIGKILL, not '{}'.", text);
}

}  // namespace

Expectation parse_expectation(std::string_view text) {
  const WordList kinds{"stop",      "value",  "register", "focus", "warps", "threads",
                       "diagnosis", "output", "printed",  "no",    "error", "exit"};
  text = trim(text);
  if (text.empty()) fail("'expect' needs one of: {}.", join(kinds, ", "));
  const bool absent = take_keyword(text, "no");
  if (const bool program = take_keyword(text, "output"); program || take_keyword(text, "printed")) {
    auto expected = parse_text(text, program ? ExpectText::Source::program : ExpectText::Source::command);
    expected.absent = absent;
    return expected;
  }
  if (absent) refuse_next(text, {"output", "printed"});
  if (take_keyword(text, "stop")) return parse_stop(text);
  if (take_keyword(text, "value")) return parse_value(text);
  if (take_keyword(text, "register")) return parse_register_value(text);
  if (take_keyword(text, "focus")) return parse_focus(text);
  if (take_keyword(text, "warps")) return parse_count(text, true);
  if (take_keyword(text, "threads")) return parse_count(text, false);
  if (take_keyword(text, "diagnosis")) return parse_diagnosis(text);
  if (take_keyword(text, "error")) return ExpectError{text.empty() ? "" : only_text(text)};
  if (take_keyword(text, "exit")) return parse_exit(text);
  refuse_word("expectation", take_word(text), kinds);
}

}  // namespace warpsight::scenario
