#include "debugger/unattended/process_facts.hpp"

#include <algorithm>
#include <climits>

#include "base/text.hpp"
#include "debugger/machine/processor.hpp"

namespace warpsight {
namespace {

// Each section starts with a line "= NAME".
constexpr std::string_view facts_script = R"sh(
echo "= machine"; uname -m; uname -n
for pid; do
  cd "/proc/$pid" || continue
  echo "= process $pid"
  echo "= environment"; tr '\0\n' '\n ' <environ | grep -E '^(CUDA_MODULE|WARPSIGHT_HISTORY=|.*RANK=|.*_SIZE=|MASTER_|TORCHELASTIC_RUN|SLURM_|PMIX_NAMESPACE)'
  echo "= threads"; grep -sH '' task/*/stat task/*/syscall
  echo "= files"; LC_ALL=C ls -l fd
  echo "= code"; grep ' r-xp ' maps
  echo "= python"; grep -E ' 00000000 .*/(lib)?python[0-9][^/]*$' maps
done 2>/dev/null)sh";

// The numbers of x86-64, whatever machine warpsight itself runs on.
namespace system_call {
constexpr std::uint64_t read = 0;
constexpr std::uint64_t poll = 7;
constexpr std::uint64_t select = 23;
constexpr std::uint64_t pause = 34;
constexpr std::uint64_t nanosleep = 35;
constexpr std::uint64_t wait4 = 61;
constexpr std::uint64_t futex = 202;
constexpr std::uint64_t restart = 219;  // Of a wait that a debugger or a signal has interrupted.
constexpr std::uint64_t clock_nanosleep = 230;
constexpr std::uint64_t waitid = 247;
constexpr std::uint64_t pselect = 270;
}  // namespace system_call

constexpr double ticks_per_second = 100;
// Attaching costs each thread a tick or two, and so does polling a few times a second.
constexpr double running_share = 0.05;
constexpr std::uint64_t fewest_running_ticks = 5;

std::optional<int> parse_id(std::string_view text) {
  const auto number = parse_unsigned(text);
  return number && *number <= INT_MAX ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

// "task/81/stat:81 (python) S 80 …" or "task/81/syscall:202 0x7f…"
void add_thread_line(ProcessFacts& process, std::string_view line, bool knows_calls) {
  const auto path = split(line.substr(0, line.find(':')), '/');
  const auto id = path.size() == 3 && contains(line, ":") ? parse_id(path[1]) : std::nullopt;
  if (!id) return;
  auto& thread = process.threads[*id];
  line.remove_prefix(line.find(':') + 1);
  if (path[2] == "syscall") {
    const auto number = parse_unsigned(take_word(line));
    if (!number || !knows_calls) return;
    thread.call = SystemCall{*number};
    for (auto& argument : thread.call->arguments) argument = parse_unsigned(take_word(line)).value_or(0);
    return;
  }
  const auto name_start = line.find('(');
  const auto name_end = line.rfind(") ");
  if (name_end == std::string_view::npos || name_start > name_end) return;
  const auto fields = split(line.substr(name_end + 2), ' ');
  constexpr std::size_t user_time = 11;
  if (fields.size() <= user_time + 1) return;
  thread.name = line.substr(name_start + 1, name_end - name_start - 1);
  thread.is_running = fields[0] == "R";
  process.parent = parse_id(fields[1]).value_or(0);
  thread.cpu_ticks = parse_unsigned(fields[user_time]).value_or(0) + parse_unsigned(fields[user_time + 1]).value_or(0);
}

// "lr-x------ 1 ann ann 64 Mar  3 10:00 5 -> pipe:[81]"
void add_file_line(ProcessFacts& process, std::string_view line) {
  const auto arrow = line.find(" -> ");
  if (arrow == std::string_view::npos) return;
  const auto start = line.substr(0, arrow);
  if (const auto number = parse_unsigned(start.substr(start.rfind(' ') + 1))) {
    process.files[*number] = line.substr(arrow + 4);
  }
}

struct Mapping {
  Address start = 0;
  Address end = 0;
  std::string_view file;
};

// "7f10-7f20 r-xp 00028000 fe:00 81 /usr/lib/libc.so.6"
Mapping parse_mapping(std::string_view line) {
  const auto bounds = split(take_word(line), '-');
  for (int field = 0; field < 4; ++field) take_word(line);
  const auto address = [](std::string_view digits) { return parse_unsigned("0x" + std::string(digits)).value_or(0); };
  return bounds.size() == 2 ? Mapping{address(bounds[0]), address(bounds[1]), line} : Mapping{};
}

std::optional<int> first_number(const ProcessFacts& process, std::initializer_list<std::string_view> variables) {
  for (const auto name : variables) {
    if (const auto found = process.environment.find(name); found != process.environment.end()) {
      return parse_id(found->second);
    }
  }
  return std::nullopt;
}

bool is_in_standard_library(const Frame& frame) {
  return frame.file.starts_with('<') || (contains(frame.file, "/lib/python3") && !contains(frame.file, "-packages/"));
}

// These wait for a few seconds, check that their peers are alive, and wait again. A time limit there means nothing.
std::optional<Activity> awaited_in_a_loop(const HostStack& stack) {
  const auto caller = std::ranges::find_if_not(stack.python_frames, is_in_standard_library);
  if (caller == stack.python_frames.end() || caller == stack.python_frames.begin()) return std::nullopt;
  if (caller->file.ends_with("/tqdm/_monitor.py")) return Activity::waiting_for_thread;
  const bool is_of_pool =
      contains(caller->file, "/torch/utils/data/") || contains(caller->file, "/torch/_inductor/compile_worker/");
  return is_of_pool ? std::optional(Activity::waiting_for_process) : std::nullopt;
}

Activity activity_in_futex(const SystemCall& call, const ProcessFacts& process) {
  constexpr std::uint64_t private_flag = 128;
  const auto& [address, operation, expected, time_limit, unused, mask] = call.arguments;
  if (time_limit != 0) return Activity::sleeping;
  // pthread_join() waits on a word that isn't private, and that holds the other thread's id.
  const bool is_within = (operation & private_flag) != 0 || process.threads.contains(static_cast<int>(expected));
  return is_within ? Activity::waiting_for_thread : Activity::waiting_for_process;
}

Activity activity_in_call(const SystemCall& call, const ProcessFacts& process, const HostStack& stack) {
  const auto file = process.files.find(call.arguments[0]);
  const bool on_pipe = file != process.files.end() && file->second.starts_with("pipe:");
  const bool on_connection =
      !stack.python_frames.empty() && stack.python_frames.front().file.ends_with("/multiprocessing/connection.py");
  switch (call.number) {
    case system_call::futex: return activity_in_futex(call, process);
    case system_call::pause:
    case system_call::wait4:
    case system_call::waitid: return Activity::waiting_for_process;
    // Standard input may come from outside the job.
    case system_call::read:
      return (on_pipe && call.arguments[0] != 0) || on_connection ? Activity::waiting_for_process
                                                                  : Activity::transferring;
    case system_call::nanosleep:
    case system_call::clock_nanosleep:
    case system_call::restart: return Activity::sleeping;
    case system_call::poll: return call.arguments[1] == 0 ? Activity::sleeping : Activity::transferring;
    case system_call::select:
    case system_call::pselect: return call.arguments[0] == 0 ? Activity::sleeping : Activity::transferring;
    default: return Activity::transferring;
  }
}

}  // namespace

std::string_view ProcessFacts::library_at(Address pc) const {
  auto after = code.upper_bound(pc);
  if (after == code.begin()) return {};
  const auto& [end, name] = (--after)->second;
  return pc < end ? std::string_view(name) : std::string_view();
}

bool ProcessFacts::has_library(std::string_view start_of_name) const {
  return std::ranges::any_of(code, [&](const auto& entry) { return entry.second.second.starts_with(start_of_name); });
}

std::optional<int> ProcessFacts::rank() const {
  return first_number(*this, {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"});
}

std::optional<int> ProcessFacts::world_size() const {
  return first_number(*this, {"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_NTASKS"});
}

std::string ProcessFacts::job_name() const {
  std::vector<std::string> parts;
  for (const std::string_view name :
       {"SLURM_JOB_ID", "SLURM_STEP_ID", "PMIX_NAMESPACE", "TORCHELASTIC_RUN_ID", "MASTER_PORT"}) {
    if (const auto found = environment.find(name); found != environment.end()) parts.push_back(found->second);
  }
  return join(parts, " ");
}

MachineFacts read_process_facts(Machine& machine, const std::vector<int>& processes) {
  Invocation invocation{{"sh", "-c", std::string(facts_script), "sh"}};
  for (const int process : processes) invocation.arguments.push_back(std::to_string(process));
  return parse_process_facts(machine.run(invocation).output);
}

MachineFacts parse_process_facts(std::string_view text) {
  MachineFacts facts;
  ProcessFacts ignored;
  ProcessFacts* process = &ignored;
  std::string_view section;
  bool knows_calls = false;
  for (auto line : split_lines(text)) {
    if (line.starts_with("= ")) {
      line.remove_prefix(2);
      section = take_word(line);
      if (section == "process") process = &facts.processes[parse_id(line).value_or(0)];
      process->time = Clock::now();
    } else if (section == "machine") {
      knows_calls = knows_calls || line == own_processor;
      facts.host = line;
    } else if (const auto equals = line.find('='); section == "environment" && equals != std::string_view::npos) {
      process->environment.emplace(line.substr(0, equals), line.substr(equals + 1));
    } else if (section == "threads") {
      add_thread_line(*process, line, knows_calls);
    } else if (section == "files") {
      add_file_line(*process, line);
    } else if (section == "code") {
      const auto mapping = parse_mapping(line);
      process->code[mapping.start] = {mapping.end, std::string(base_name(mapping.file))};
    } else if (section == "python") {
      const auto mapping = parse_mapping(line);
      process->python_files.emplace(mapping.file, mapping.start);
    }
  }
  std::erase_if(facts.processes, [](const auto& entry) { return entry.second.threads.empty(); });
  return facts;
}

bool has_used_cpu(int thread, const ProcessFacts& before, const ProcessFacts& after) {
  if (!before.threads.contains(thread) || !after.threads.contains(thread)) return false;
  const auto ticks = after.threads.at(thread).cpu_ticks - before.threads.at(thread).cpu_ticks;
  const auto seconds = std::chrono::duration<double>(after.time - before.time).count();
  return ticks >= fewest_running_ticks && static_cast<double>(ticks) >= running_share * ticks_per_second * seconds;
}

Activity activity_of(int thread, const ProcessFacts& before, const ProcessFacts& after, const HostStack& stack) {
  const auto first = before.threads.find(thread);
  const auto last = after.threads.find(thread);
  if (first == before.threads.end() || last == after.threads.end() || has_used_cpu(thread, before, after)) {
    return Activity::running;
  }
  if (const auto awaited = awaited_in_a_loop(stack)) return *awaited;
  if (first->second.is_running) return Activity::running;
  // The first reading is from before any debugger came, which turns some calls into `restart`.
  const auto& call = first->second.call;
  if (!call) return Activity::unknown;
  const auto activity = activity_in_call(*call, before, stack);
  // A thread that is in another wait by the second reading has been woken in between.
  const auto& later = last->second.call;
  const bool moved = later && later->number != system_call::restart &&
                     (later->number != call->number || later->arguments[0] != call->arguments[0]);
  return ThreadState{.activity = activity}.is_blocked() && moved ? Activity::running : activity;
}

}  // namespace warpsight
