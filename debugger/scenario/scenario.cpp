#include "debugger/scenario/scenario.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/folder_search.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "debugger/commands/interpreter.hpp"
#include "debugger/scenario/vocabulary.hpp"
#include "debugger/scenario/words.hpp"

namespace warpsight::scenario {
namespace {

constexpr std::size_t most_mistakes = 20;

// Removes the line's comment, and normalises the Unicode blanks that text pasted from web pages has.
std::string bare_line(std::string_view line) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> odd_blanks{
      {{"\u00a0", " "}, {"\u200b", ""}, {"\ufeff", ""}}};
  const auto mask = mask_nested(line, false);
  std::string bare;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const auto rest = std::string_view(mask).substr(at);
    if (rest[0] == '#' && (bare.empty() || bare.back() == ' ' || bare.back() == '\t')) break;
    const auto* const odd = std::ranges::find_if(odd_blanks, [&](auto& pair) { return rest.starts_with(pair.first); });
    if (odd == odd_blanks.end()) {
      bare += line[at];
    } else {
      bare += odd->second;
      at += odd->first.size() - 1;
    }
  }
  return std::string(trim(bare));
}

SetEnvironment parse_environment(std::string_view text) {
  const auto name = leading_name(text);
  auto value = trim(text.substr(name.size()));
  if (name.empty() || !value.starts_with('=')) fail("Write 'env NAME=VALUE'.");
  value = trim(value.substr(1));
  auto after_quotes = value;
  const auto quoted = take_quoted(after_quotes);
  return {std::string(name), quoted && after_quotes.empty() ? *quoted : std::string(value)};
}

class Reader {
 public:
  Reader(Scenario& scenario, std::vector<std::string_view> lines) : scenario_(scenario), lines_(std::move(lines)) {}

  void read() {
    while (next_ < lines_.size() && scenario_.mistakes.size() < most_mistakes) {
      const int line = static_cast<int>(next_) + 1;
      try {
        read_step(line);
      } catch (const Error& error) {
        scenario_.mistakes.push_back({line, error.what()});
      }
    }
    if (interrupt_after_) scenario_.mistakes.push_back({interrupt_line_, "No command follows 'interrupt-after'."});
  }

 private:
  void read_step(int line) {
    const auto raw = lines_[next_++];
    if (raw.size() > max_line_length) fail("The line is longer than the limit of {}.", byte_size(max_line_length));
    const auto text = bare_line(raw);
    std::string_view rest = text;
    const auto first = take_word(rest);
    const auto add = [&](auto action) { scenario_.steps.push_back({line, text, limit_, std::move(action)}); };
    if (text.empty()) return;
    if (first == "expect") {
      add(read_expectation(rest));
    } else if (first == "needs") {
      if (rest != "gpu" && rest != "GPU") refuse_word("need", rest, {"gpu"});
      scenario_.needs_gpu = true;
    } else if (first == "build") {
      if (rest.empty()) fail("'build' takes a shell command, such as 'build nvcc -g -G kernel.cu -o kernel'.");
      add(Build{std::string(rest)});
    } else if (first == "env") {
      add(parse_environment(rest));
    } else if (first == "timeout") {
      limit_ = parse_duration(rest);
    } else if (first == "interrupt-after") {
      interrupt_after_ = parse_duration(rest);
      interrupt_line_ = line;
    } else {
      has_command_ = true;
      add(RunCommand{std::exchange(interrupt_after_, std::nullopt)});
      read_block(scenario_.steps.back().text);
      command_checker_.check(text);
    }
  }

  Expectation read_expectation(std::string_view text) const {
    auto expectation = parse_expectation(text);
    if (!has_command_ && scenario_.mistakes.empty()) {
      fail("Nothing has run yet. Start with 'file PROGRAM' and 'run', or with 'open DUMP'.");
    }
    if (std::holds_alternative<ExpectError>(expectation) && !scenario_.steps.empty()) {
      const auto& previous = scenario_.steps.back().action;
      const auto* const expected = std::get_if<Expectation>(&previous);
      const bool follows_error = expected != nullptr && std::holds_alternative<ExpectError>(*expected);
      if (!follows_error && !std::holds_alternative<RunCommand>(previous)) {
        fail("'expect error' must come straight after the command that fails.");
      }
    }
    return expectation;
  }

  void read_block(std::string& text) {
    while (Interpreter::is_unfinished(text)) {
      if (next_ == lines_.size()) fail("This block has no 'end'.");
      if (text.size() > max_line_length) fail("The block is longer than the limit of {}.", byte_size(max_line_length));
      const auto line = lines_[next_++];
      if (leading_name(trim(line)) == "expect") fail("'expect' can't be inside a block. Is an 'end' missing?");
      text += '\n';
      text += line;
    }
  }

  Scenario& scenario_;
  std::vector<std::string_view> lines_;
  std::size_t next_ = 0;
  std::optional<Duration> limit_;
  std::optional<Duration> interrupt_after_;
  int interrupt_line_ = 0;
  bool has_command_ = false;
  Session idle_session_{{}};
  Interpreter interpreter_{idle_session_};
  CommandChecker command_checker_{interpreter_};
};

}  // namespace

std::size_t Scenario::expectation_count() const {
  return std::ranges::count_if(steps,
                               [](const auto& step) { return std::holds_alternative<Expectation>(step.action); });
}

Scenario parse_scenario(std::string_view bytes, Path path) {
  Scenario scenario{.path = std::move(path)};
  const auto text = decode_text_file(bytes);
  if (text.find('\0') != std::string::npos) {
    scenario.mistakes.push_back({0, "This is not a text file, so it is not a scenario."});
  } else {
    Reader(scenario, split_lines(text)).read();
  }
  return scenario;
}

Scenario read_scenario(const Path& path) {
  try {
    return parse_scenario(read_file(path, max_scenario_size), path);
  } catch (const Error& error) {
    std::string_view message = error.what();
    if (const auto named = path.string() + ": "; message.starts_with(named)) message.remove_prefix(named.size());
    return {.path = path, .mistakes = {{0, std::string(message)}}};
  }
}

std::vector<Path> find_scenarios(const std::vector<std::string>& files_and_folders) {
  namespace fs = std::filesystem;
  std::vector<Path> paths;
  for (const auto& given : files_and_folders) {
    if (std::error_code ignored; !fs::is_directory(given, ignored)) {
      paths.emplace_back(given);
      continue;
    }
    const auto first = static_cast<std::ptrdiff_t>(paths.size());
    for (const auto& file : search_folder(given).files) {
      if (file.extension() == scenario_extension && !file.filename().string().starts_with('.')) paths.push_back(file);
    }
    if (paths.begin() + first == paths.end()) fail("{}: holds no *{} file.", given, scenario_extension);
    std::sort(paths.begin() + first, paths.end());
  }
  return paths;
}

}  // namespace warpsight::scenario
