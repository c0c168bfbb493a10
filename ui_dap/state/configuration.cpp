#include "ui_dap/state/configuration.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "debugger/machine/gpu_processes.hpp"

namespace warpsight::dap {
namespace {

bool is_variable_name(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

// Quotes around the whole value are removed, and so is a comment after it.
std::string environment_value(std::string_view text) {
  if (text.starts_with('"') || text.starts_with('\'')) {
    const auto words = shell_split(text.substr(0, text.rfind(text.front()) + 1));
    return join(words, " ");
  }
  return std::string(trim(text.substr(0, text.find(" #"))));
}

// NVIDIA's extension has a list of {name, value}, and other adapters have an object.
std::vector<EnvironmentChange> environment_in(const Arguments& arguments, const std::string& field) {
  std::vector<EnvironmentChange> changes;
  if (const auto* const json = arguments.find(field); json != nullptr && json->is_object()) {
    const auto object = arguments.object(field);
    for (const auto& item : json->items()) changes.push_back({item.key(), object.text(item.key())});
  } else {
    for (const auto& each : arguments.objects(field))
      changes.push_back({each.required_text("name"), each.text("value")});
  }
  for (const auto& [name, value] : changes) {
    if (!is_variable_name(name)) fail("'{}' in '{}' is not the name of a variable.", name, field);
    if (value && contains(*value, "\n")) fail("The value of {} has a line break, which cuda-gdb can't pass on.", name);
  }
  return changes;
}

std::vector<SourceMapping> source_map_in(const Arguments& arguments) {
  std::vector<SourceMapping> mappings;
  if (const auto* const json = arguments.find("sourceMap"); json != nullptr && json->is_array()) {
    for (const auto& entry : *json) {
      if (entry.is_array() && entry.size() == 2 && entry[0].is_string() && entry[1].is_string()) {
        mappings.push_back({entry[0], entry[1]});
      } else if (const auto text = entry.is_string() ? entry.get<std::string>() : ""; contains(text, "=")) {
        mappings.push_back({text.substr(0, text.find('=')), text.substr(text.find('=') + 1)});
      } else {
        fail(R"('sourceMap' must be like {{"/built/here": "/found/here"}}.)");
      }
    }
  } else if (json != nullptr) {
    const auto object = arguments.object("sourceMap");
    for (const auto& item : json->items()) mappings.push_back({item.key(), object.required_text(item.key())});
  }
  return mappings;
}

Configuration common_configuration(const Arguments& arguments) {
  Configuration configuration{
      .folder = arguments.text("cwd").value_or(""),
      .debugger_path = arguments.text("debuggerPath").value_or(arguments.text("miDebuggerPath").value_or("")),
      .init_commands = arguments.texts("initCommands"),
      .break_on_launch = arguments.flag("breakOnLaunch").value_or(false),
      .on_api_error = arguments.text("onAPIError").value_or(""),
      .ssh_host = arguments.text("ssh").value_or(""),
      .prefix = arguments.text("via").value_or(""),
      .source_mappings = source_map_in(arguments)};
  if (const auto& policy = configuration.on_api_error;
      !policy.empty() && policy != "stop" && policy != "ignore" && policy != "hide") {
    fail("'onAPIError' must be \"stop\", \"ignore\" or \"hide\", not \"{}\".", policy);
  }
  return configuration;
}

}  // namespace

std::vector<EnvironmentChange> parse_environment_file(std::string_view bytes, std::string_view name) {
  auto text = decode_text_file(bytes);
  if (!contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  std::vector<EnvironmentChange> changes;
  int number = 0;
  for (auto line : split_lines(text)) {
    ++number;
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    auto rest = line;
    const auto verb = take_word(rest);
    if (verb == "unset" && is_variable_name(rest)) {
      changes.push_back({std::string(rest)});
      continue;
    }
    if (verb == "export" || verb == "set") line = rest;
    const auto equals = line.find('=');
    const auto variable = trim(line.substr(0, equals));
    try {
      if (equals == std::string_view::npos || !is_variable_name(variable)) fail("Expected NAME=VALUE or unset NAME.");
      changes.push_back({std::string(variable), environment_value(trim(line.substr(equals + 1)))});
    } catch (const Error& error) {
      fail("{}:{}: {}", name, number, error.what());
    }
  }
  return changes;
}

Configuration launch_configuration(const Arguments& arguments) {
  constexpr std::size_t max_environment_file_size = 1 << 20;
  auto configuration = common_configuration(arguments);
  const Path folder = configuration.folder;
  const auto program = arguments.text("program").value_or("");
  if (program.empty()) fail("'program' must name a program, a GPU core dump or a recording.");
  // A bare name that is not in the folder is left for PATH, as "python" would be.
  std::error_code unreadable;
  configuration.program =
      contains(program, "/") || exists(folder / program, unreadable) ? (folder / program).string() : program;
  const auto* const words = arguments.find("args");
  configuration.arguments =
      words != nullptr && words->is_string() ? words->get<std::string>() : shell_join(arguments.texts("args"));
  if (const auto file = arguments.text("envFile").value_or(""); !file.empty()) {
    configuration.environment = parse_environment_file(read_file(folder / file, max_environment_file_size), file);
  }
  for (const auto* const field : {"environment", "env"}) {
    std::ranges::move(environment_in(arguments, field), std::back_inserter(configuration.environment));
  }
  configuration.stop_at_entry = arguments.flag("stopAtEntry").value_or(false);
  configuration.keeps_history = arguments.flag("history").value_or(true);
  configuration.no_debug = arguments.flag("noDebug").value_or(false);
  return configuration;
}

Configuration attach_configuration(const Arguments& arguments) {
  auto configuration = common_configuration(arguments);
  const auto* const process = arguments.find("processId");
  if (process != nullptr && process->is_string()) {
    // A process picker may put the program's name and a colon first.
    const auto text = process->get<std::string>();
    configuration.process_id = parse_process_id(trim(std::string_view(text).substr(text.rfind(':') + 1)));
  } else {
    configuration.process_id = static_cast<int>(arguments.required_integer("processId", 1));
  }
  return configuration;
}

}  // namespace warpsight::dap
