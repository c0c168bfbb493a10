#include "debugger/dataflow/access_tracer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "debugger/dataflow/access_query.hpp"
#include "debugger/dataflow/aliasing.hpp"
#include "debugger/dataflow/replay.hpp"
#include "debugger/dataflow/solver.hpp"
#include "debugger/sass/listing.hpp"

namespace warpsight::dataflow {
namespace {

constexpr std::size_t most_queries = 64;

std::unique_ptr<Program> program_from_kernel(WarpFacts& warp, sass::Disassembler& disassembler, Address pc) {
  if (warp.kernel() == nullptr) return nullptr;
  const auto device = warp.warp().slot.device;
  const auto kernel = disassembler.function_at(warp.snapshot(), device, warp.kernel()->address);
  if (!kernel || kernel->instructions.empty()) return nullptr;

  // Each further run of nvdisasm costs most of a second, so other callees are followed only if they are on a lane's
  // stack.
  const auto at_hand = sass::sections_listed_with(*warp.cubin(), kernel->symbol.section);
  std::set<Address> places{pc};
  for (const auto lane : warp.warp().valid.lanes()) {
    places.insert(warp.pc(lane));
    places.insert(warp.return_addresses(lane).begin(), warp.return_addresses(lane).end());
  }
  return std::make_unique<Program>(kernel, [&](const sass::Instruction& call) -> std::shared_ptr<const sass::Function> {
    const auto* const callee = call.target() != nullptr ? warp.cubin()->function_at(call.target()->value) : nullptr;
    if (callee == nullptr || callee->address != static_cast<Address>(call.target()->value)) return nullptr;
    const bool wanted = std::ranges::count(at_hand, callee->section) != 0 ||
                        std::ranges::any_of(places, [&](Address place) { return callee->contains(place); });
    return wanted ? disassembler.function_at(warp.snapshot(), device, callee->address) : nullptr;
  });
}

std::vector<sass::Register> result_of(const sass::Instruction& instruction) {
  auto written = written_registers(instruction).value_or(std::vector<sass::Register>());
  std::erase_if(written, &sass::Register::is_predicate);
  return written;
}

// The steps that name one of the registers, and so wait for the load that fills it.
std::vector<StepId> users_of(const Program& program, const std::vector<sass::Register>& registers, StepId load) {
  std::vector<StepId> users;
  for (StepId step = 0; step < program.steps().size(); ++step) {
    const auto* const instruction = program.steps()[step].instruction;
    if (instruction == nullptr || step == load) continue;
    const auto names_one = [&](const sass::Operand& operand) {
      return std::ranges::count(registers, operand.reg) != 0;
    };
    if (std::ranges::any_of(instruction->operands, names_one)) users.push_back(step);
  }
  return users;
}

// In a loop the latest runs, which start at `first` in the list, stand for all only if the address never changes.
void add_earlier_runs(const std::vector<LaneAccess>& possible, std::size_t first, AccessTrace& trace) {
  for (const auto& earlier : possible) {
    trace.exhaustive &= earlier.address.is_exact();
    if (std::ranges::count(std::span(trace.accesses).subspan(first), earlier.lane, &LaneAccess::lane) == 0)
      trace.accesses.push_back(earlier);
  }
}

}  // namespace

AccessTracer::AccessTracer(WarpFacts& warp, sass::Disassembler& disassembler,
                           std::shared_ptr<const sass::Function> function, Address pc)
    : warp_(warp), function_(std::move(function)), pc_(pc), whole_(program_from_kernel(warp, disassembler, pc)) {
  if (whole_ && (whole_->steps_at(pc).empty() || !whole_->has_all_branches())) whole_.reset();
}

const Program& AccessTracer::local_program() {
  if (!local_) local_ = std::make_unique<Program>(function_, [](const sass::Instruction&) { return nullptr; });
  return *local_;
}

// A function may also be called from code that the program doesn't show.
bool AccessTracer::sees_every_run(const Program* program) const {
  return program != nullptr &&
         (function_->symbol.is_kernel || (program->starts_at_kernel() && !program->has_hidden_calls()));
}

AccessTracer::Place AccessTracer::place_of(LaneId lane) {
  if (!warp_.warp().valid.has(lane)) return {whole_.get(), Program::exit};
  const auto pc = warp_.pc(lane);
  if (whole_) {
    if (const auto step = whole_->step_at(pc, warp_.return_addresses(lane))) return {whole_.get(), *step};
    const auto steps = whole_->steps_at(pc);
    if (steps.size() == 1 && !whole_->has_hidden_calls()) return {whole_.get(), steps[0]};
  }
  const auto step =
      function_->symbol.contains(pc) && function_->flow.complete() ? local_program().step_at(pc, {}) : std::nullopt;
  return step ? Place{local_.get(), *step} : Place{};
}

AccessTrace AccessTracer::trace_lanes(std::size_t access, bool is_pending) {
  const auto& instruction = *function_->at(pc_);
  const auto result = result_of(instruction);
  const auto lanes = warp_.launched_lanes() & accesses_of(instruction).at(access).lanes;
  std::map<Place, LaneMask> groups;
  for (const auto lane : lanes.lanes()) groups[place_of(lane)].add(lane);

  AccessTrace trace{.exhaustive = true};
  LaneMask open;  // Lanes that may have made a run of which nothing is known.
  std::size_t queries = 0;
  for (const auto& [place, group] : groups) {
    const auto* const program = place.program;
    if (!is_pending && !sees_every_run(program)) {
      open = open | group;
      trace.exhaustive = false;
    }
    for (const auto step : program != nullptr ? program->steps_at(pc_) : std::vector<StepId>()) {
      const AccessQuery query{
          *program, step, access, place.step, is_pending ? users_of(*program, result, step) : std::vector<StepId>(),
          group};
      try {
        const auto before = trace.accesses.size();
        if (queries == most_queries) throw TooComplex{};
        solve_access(query, warp_, trace);
        queries += trace.accesses.size() > before ? 1 : 0;
        if (is_pending || find_route(*program, {step, step}).empty()) continue;
        add_earlier_runs(possible_accesses(query, warp_), before, trace);
      } catch (const TooComplex&) {
        for (const auto lane : group.lanes()) trace.accesses.push_back({.lane = lane});
      }
    }
  }

  for (auto& executed : trace.accesses) {
    open = open & ~LaneMask::only(executed.lane);
    executed.got_data = is_pending && executed.certain && std::ranges::any_of(result, [&](sass::Register reg) {
                          return !reg.is_uniform() && warp_.value_of(executed.lane, reg.index).value_or(0) != 0;
                        });
  }
  for (const auto lane : open.lanes()) trace.accesses.push_back({.lane = lane});
  // Not std::stable_sort, in which g++ 14 takes an empty optional for an uninitialised one.
  std::multimap<LaneId, LaneAccess> by_lane;
  for (auto& executed : trace.accesses) by_lane.emplace(executed.lane, std::move(executed));
  trace.accesses.clear();
  for (auto& [lane, executed] : by_lane) trace.accesses.push_back(std::move(executed));
  return trace;
}

AccessTrace AccessTracer::latest(std::size_t access) { return trace_lanes(access, false); }

AccessTrace AccessTracer::pending(std::size_t access) {
  return result_of(*function_->at(pc_)).empty() ? AccessTrace() : trace_lanes(access, true);
}

std::vector<LaneReplay> AccessTracer::replay(std::size_t access) {
  if (!whole_) return {};
  ReplayRequest request{*whole_, pc_, access, {}};
  for (const auto lane : (warp_.launched_lanes() & accesses_of(*function_->at(pc_)).at(access).lanes).lanes()) {
    const auto place = place_of(lane);
    request.stops.emplace_back(lane, place.program == whole_.get() ? std::optional(place.step) : std::nullopt);
  }
  return replay_lanes(request, warp_);
}

std::vector<Address> AccessTracer::bases(std::size_t access) {
  std::vector<Address> all;
  for (const auto step : sees_every_run(whole_.get()) ? whole_->steps_at(pc_) : std::vector<StepId>()) {
    const auto bases = whole_->aliasing(warp_).bases_of(step, access);
    if (bases.empty()) return {};
    all.insert(all.end(), bases.begin(), bases.end());
  }
  return all;
}

bool AccessTracer::may_point_into(std::size_t access, MemorySpace space) {
  return !sees_every_run(whole_.get()) || std::ranges::any_of(whole_->steps_at(pc_), [&](StepId step) {
    return whole_->aliasing(warp_).may_point_into(step, access, space);
  });
}

std::vector<Bits> AccessTracer::registers_before(LaneId lane, const std::vector<Variable>& variables) {
  std::vector<Bits> values(variables.size());
  const auto in_whole = whole_ ? whole_->step_at(pc_, warp_.return_addresses(lane)) : std::nullopt;
  const auto& program = in_whole ? *whole_ : local_program();
  const auto step = in_whole ? in_whole : program.step_at(pc_, {});
  try {
    const auto route = step && program.has_all_branches() ? find_route(program, {.until = *step}) : Route();
    if (route.empty()) return values;
    SymbolicExecution execution(program);
    execution.follow(route);
    std::vector<Term> terms(variables.size());
    std::ranges::transform(variables, terms.begin(), [&](Variable variable) { return execution.value_of(variable); });
    Solver solver(execution, program, warp_, Observed::nothing, terms);
    const auto solution = solver.solve(lane);
    for (std::size_t at = 0; solution && at < terms.size(); ++at) values[at] = solver.value(*solution, terms[at]);
    return values;
  } catch (const TooComplex&) {
    return values;
  }
}

}  // namespace warpsight::dataflow
