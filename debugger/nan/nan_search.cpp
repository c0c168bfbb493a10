#include "debugger/nan/nan_search.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "debugger/nan/nan_report.hpp"
#include "debugger/nan/stores/evidence.hpp"
#include "debugger/nan/tool/shared_state.hpp"

namespace warpsight::nan {
namespace {

KernelLaunch held_launch(HeldStore& held) {
  auto launch = held.launch(held.store().launch);
  if (!launch) fail("a kernel runs that the host did not launch");
  return std::move(*launch);
}

StorePosition position_of(const LaunchedKernel& kernel, const StoredNan& nan) {
  const auto& store = kernel.held.store();
  const auto last_byte = nan.offset + nan.bytes - 1;
  const std::uint32_t mask = last_byte % 4 < 2 ? 0x7fff : 0x7fff0000;
  const auto reg = nan.place.instruction().operands.back().reg.plus(static_cast<int>(last_byte / 4));
  const bool is_in_kernel = nan.place.function->symbol.section == kernel.symbol.section;
  return {kernel.launch.symbol, kernel.launch.run,
          is_in_kernel ? std::optional(store.pc - kernel.launch.entry) : std::nullopt,
          fmt::format("(${} & {:#x}) == {:#x}", to_string(reg), mask, store.words.at(last_byte / 4) & mask)};
}

// A replay that fails stops reading. A later version may get further, if the evidence has the start of each array.
void read_ahead(LaunchedKernel& kernel) {
  constexpr Address bytes_of_each = 512 << 10;
  const auto values = kernel.parameters();
  for (std::size_t offset = 0; offset + sizeof(Address) <= values.size(); offset += sizeof(Address)) {
    Address pointer = 0;
    std::memcpy(&pointer, &values[offset], sizeof pointer);
    for (Address done = 0, got = 1; got != 0 && done < bytes_of_each; done += got)
      got = kernel.read({MemorySpace::global, pointer + done}, bytes_of_each).size();
  }
}

}  // namespace

struct NanSearch::State {
  NanOptions options;
  Hooks hooks;
  std::optional<Evidence> evidence;
  Sources sources;
  sass::Disassembler disassembler;
  Modules modules{disassembler};
  Future<FoundNan> found{};
  bool has_found = false;
  std::map<std::pair<std::string, Address>, WordTypes> verdicts{};  // By cubin and PC.
  std::set<std::string> doubts{};
  std::vector<std::string> troubles{};
  std::optional<StoreWatch> watch{};

  bool is_skipped(const KernelLaunch& launch) const {
    const auto name = sass::demangle(launch.symbol);
    return std::ranges::any_of(options.skipped, [&](const std::string& pattern) {
      return fnmatch(("*" + pattern + "*").c_str(), name.c_str(), 0) == 0;
    });
  }

  std::optional<WordTypes> examine(int process, HeldStore& held) {
    // Another process of the job may have been first.
    if (has_found) return std::nullopt;
    auto launch = held_launch(held);
    if (is_skipped(launch)) return WordTypes{};
    // The GPU forgets a verdict when another instruction takes its slot, and a type that was ruled out stays so.
    auto& types = verdicts
                      .try_emplace({launch.cubin, held.store().pc},
                                   WordTypes{tool::any_word, tool::any_word, tool::any_word, tool::any_word})
                      .first->second;
    if (std::ranges::equal(types, held.store().words, std::not_fn(tool::is_nan_as))) return types;
    LaunchedKernel kernel(held, modules, std::move(launch));
    const auto judgement = judge(kernel);
    const auto name = readable_name(kernel.symbol.name());
    if (!judgement.doubt.empty() && doubts.insert(name).second)
      hooks.notice(fmt::format("{} stores a NaN's bits, which may be an integer's and are let pass: {}.", name,
                               judgement.doubt));
    std::optional<Report> report;
    if (judgement.nan) {
      HostFacts host(hooks.history_of(process), sources);
      report = nan_report(kernel, *judgement.nan, modules, host, sources);
    }
    if (evidence && (!judgement.doubt.empty() || (judgement.nan && !judgement.nan->replayed))) read_ahead(kernel);
    if (evidence) evidence->add(held);
    std::ranges::transform(types, judgement.types, types.begin(), std::bit_and());
    if (!report) return types;
    has_found = true;
    report->source = fmt::format("process {}", process);
    report->next_steps.push_back(
        fmt::format("If that NaN does no harm: --nan-skip {}", shell_quote(unqualified_name(kernel.symbol.name()))));
    found.set({std::move(*report), position_of(kernel, *judgement.nan)});
    return std::nullopt;
  }

  void note_trouble(int process, const std::string& problem) {
    if (std::ranges::count(troubles, problem) != 0) return;
    troubles.push_back(problem);
    hooks.notice(fmt::format("Some stores of process {} are not checked for NaNs: {}", process, problem));
  }
};

NanSearch::NanSearch(std::shared_ptr<Machine> machine, std::vector<SourceMapping> mappings, NanOptions options,
                     bool keeps_evidence, Hooks hooks)
    : state_(new State{std::move(options), std::move(hooks), keeps_evidence ? std::optional(Evidence()) : std::nullopt,
                       Sources(machine, std::move(mappings)), sass::Disassembler(machine)}) {
  state_->watch.emplace(std::move(machine), state_->options.first_launch,
                        StoreWatch::Handlers{std::bind_front(&State::examine, state_.get()),
                                             std::bind_front(&State::note_trouble, state_.get())});
}

NanSearch::~NanSearch() = default;

const std::vector<std::pair<std::string, std::string>>& NanSearch::environment() const {
  return state_->watch->environment();
}

Future<FoundNan> NanSearch::found() const { return state_->found; }

void NanSearch::await_verdicts() { state_->watch->await_conversations(); }

void NanSearch::require_complete() const {
  if (!state_->troubles.empty()) fail("No NaN was seen, but not all stores were checked: {}", state_->troubles.front());
  if (state_->watch->process_count() == 0) state_->hooks.notice("No process of the job started CUDA.");
}

std::string NanSearch::evidence() const { return state_->evidence.value_or(Evidence()).bytes(); }

bool is_evidence(const Path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored) && Evidence::is_evidence(local_machine()->read_file(path, 64).value_or(""));
}

Report explain_evidence(std::string_view bytes, sass::Disassembler& disassembler, Sources& sources) {
  const Evidence evidence(bytes);
  Modules modules(disassembler);
  HostFacts no_history(std::nullopt, sources);
  std::string doubt;
  for (auto& held : evidence.stores()) {
    LaunchedKernel kernel(held, modules, held_launch(held));
    const auto judgement = judge(kernel);
    if (judgement.nan) return nan_report(kernel, *judgement.nan, modules, no_history, sources);
    if (!judgement.doubt.empty()) doubt = judgement.doubt;
  }
  if (!doubt.empty()) fail("A store in this evidence has a NaN's bits, which may be an integer's: {}.", doubt);
  fail("None of the stores in this evidence is of a NaN.");
}

}  // namespace warpsight::nan
