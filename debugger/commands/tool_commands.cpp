#include <algorithm>
#include <csignal>
#include <map>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/commands/tool_result.hpp"

namespace warpsight {
namespace {

using ToolOptions = std::map<std::string, std::variant<bool*, std::string*>>;

// Fills the options, and returns the words after them.
std::vector<std::string> take_tool_options(const Call& call, std::string_view command, const ToolOptions& options) {
  const auto words = shell_split(call.arguments);
  auto word = words.begin();
  for (; word != words.end() && word->starts_with('-'); ++word) {
    if (*word == "--") return {word + 1, words.end()};
    const auto equals = word->find('=');
    const auto name = word->substr(0, equals);
    // With one dash too, as the other commands have them.
    const auto option = options.find(name == "-k" ? "--kernel" : name.starts_with("--") ? name : "-" + name);
    if (option == options.end()) fail("Unknown option {}. See 'help {}'.", name, command);
    if (auto* const* flag = std::get_if<bool*>(&option->second)) {
      **flag = true;
      continue;
    }
    if (equals == std::string::npos && ++word == words.end()) fail("{} needs a value.", name);
    *std::get<std::string*>(option->second) = word->substr(equals == std::string::npos ? 0 : equals + 1);
  }
  return {word, words.end()};
}

std::string file_being_debugged(const Session& session) {
  return std::visit(Overloaded{[](const NoTarget&) { return std::string(); },
                               [](const AttachedTarget& target) { return fmt::format("/proc/{}/exe", target.pid); },
                               [](const ServerTarget& target) { return target.program; },
                               [](const auto& target) { return target.path; }},
                    session.target());
}

Output tool_output(ToolResult result) { return ToolShown{std::make_shared<const ToolResult>(std::move(result))}; }

Outputs inspect_file(const Call& call) {
  InspectRequest request;
  bool json = false;
  const auto files = take_tool_options(call, "inspect",
                                       {{"--json", &json},
                                        {"--kernel", &request.kernel},
                                        {"--arch", &request.architecture},
                                        {"--sass", &request.sass},
                                        {"--ptx", &request.ptx}});
  request.path = files.empty() ? file_being_debugged(call.session) : files[0];
  if (files.size() > 1 || request.path.empty()) fail("Name one file, after the options: inspect [OPTIONS] FILE");
  auto found = inspect(call.session.machine(), request);
  if (auto* const listing = std::get_if<CodeListing>(&found)) add_source_lines(*listing, call.session.sources());
  return {std::visit([&](auto& value) { return tool_output({std::move(value), json}); }, found)};
}

// The program, with the arguments that `run` would give it.
std::vector<std::string> command_being_debugged(Session& session) {
  const auto* const program = std::get_if<ProgramTarget>(&session.target());
  if (program == nullptr) fail("There is no program to profile. Name one: profile [OPTIONS] -- COMMAND...");
  const auto setting = session.query("show args");
  const auto open = setting.find('"');
  auto words = shell_split(open < setting.rfind('"') ? setting.substr(open + 1, setting.rfind('"') - open - 1) : "");
  const bool in_this_folder = !contains(program->path, "/") && session.machine()->read_file(program->path, 0);
  words.insert(words.begin(), (in_this_folder ? "./" : "") + program->path);
  return words;
}

Outputs profile_program(const Call& call) {
  auto& session = call.session;
  GpuProfileRequest request;
  std::string metrics;
  std::string launches = "0";
  bool json = false;
  bool host = false;
  ProfiledCommand command{take_tool_options(call, "profile",
                                            {{"--json", &json},
                                             {"--host", &host},
                                             {"--metrics", &metrics},
                                             {"--kernel", &request.kernel},
                                             {"--launches", &launches}})};
  const auto count = parse_unsigned(launches);
  if (!count || *count > INT32_MAX) fail("--launches takes a positive number.");
  request.launches = static_cast<int>(*count);
  if (!metrics.empty()) request.metrics = {metrics};
  if (command.arguments.empty()) command.arguments = command_being_debugged(session);

  constexpr std::size_t most_kept = 64 << 10;
  std::string printed;
  const auto keep = [&](std::string_view bytes) {
    printed += bytes;
    if (printed.size() > 2 * most_kept) printed = "..." + printed.substr(printed.size() - most_kept);
  };
  command.handlers = {keep, keep};
  command.attend = [&](Process& process) {
    process.close_input();
    while (!process.exited().wait_for(std::chrono::milliseconds(200))) {
      if (!session.interrupted()) continue;
      process.signal(SIGINT);
      if (!process.exited().wait_for(std::chrono::seconds(5))) fail("Interrupted.");
    }
  };
  auto result = host ? ToolResult{profile_host(*session.machine(), command), json}
                     : ToolResult{profile_gpu(*session.machine(), command, request), json};
  auto outputs = said(json ? "" : printed);
  outputs.push_back(tool_output(std::move(result)));
  return outputs;
}

}  // namespace

std::vector<CommandSpec> tool_commands() {
  return {
      {.name = "inspect",
       .usage = "[--kernel TEXT] [--arch sm_NN] [--sass KERNEL] [--ptx KERNEL] [--json] [FILE]",
       .summary = "The kernels in the program, or in another file, and where they can run",
       .examples = {{"inspect --ptx saxpy", "A kernel's PTX, under its source lines"}},
       .run = inspect_file,
       .keywords = {"--kernel", "--arch", "--sass", "--ptx", "--json"}},
      {.name = "profile",
       .usage = "[--kernel TEXT] [--metrics NAME,...] [--launches COUNT] [--host] [--json] [-- COMMAND...]",
       .summary = "Run the program anew, outside the debugger, and measure its use of the caches",
       .examples = {{"profile --metrics ipc", "Instructions per cycle, for each kernel"}},
       .run = profile_program,
       .keywords = {"--kernel", "--metrics", "--launches", "--host", "--json"}},
  };
}

}  // namespace warpsight
