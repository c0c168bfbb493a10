#include "debugger/nan/nan_report.hpp"
#include "debugger/diagnosis/wording/advice.hpp"

#include <fmt/args.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "debugger/nan/elements.hpp"
#include "debugger/nan/writers.hpp"

namespace warpsight::nan {
namespace {

std::string text_of(const Number& number) {
  return format_number(from_double(number.value, number.format), number.format);
}

// "inf / inf"
std::string operation_of(const Event& event) {
  fmt::dynamic_format_arg_store<fmt::format_context> operands;
  for (const auto& operand : event.operands) {
    const bool follows_operator = &operand != event.operands.data() || event.kind == Event::Kind::reciprocal;
    operands.push_back(follows_operator && std::signbit(operand.value) ? "(" + text_of(operand) + ")"
                                                                       : text_of(operand));
  }
  return fmt::vformat(event.operation, operands);
}

// "hexp", if the user's line called that to make it. An operator says nothing that the line doesn't, and an
// atomic only has its argument's arithmetic put down to it.
std::string library_function(const std::vector<Frame>& frames) {
  const auto* frame = leading_frame(frames);
  if (frame == nullptr || frame == frames.data() || !is_user_code(*frame)) return "";
  const auto name = unqualified_name(frame[-1].function);
  return name.starts_with("operator") || name.starts_with("atomic") || contains(name, ".") ? "" : name;
}

class NanReport {
 public:
  NanReport(LaunchedKernel& kernel, const StoredNan& found, Modules& modules, HostFacts& host, Sources& sources)
      : kernel_(kernel),
        store_(kernel.held.store()),
        found_(found),
        modules_(modules),
        host_(host),
        sources_(sources),
        names_(kernel, host, sources) {}

  Report make() {
    describe_store();
    if (!found_.replayed) {
      report_.missing.push_back(fmt::format("Its origin is unknown: {}.", found_.why_no_replay));
    } else {
      describe_origin(event(found_.tag));
    }
    report_.evidence.push_back(describe_launch());
    if (found_.has_guessed_tile)
      report_.missing.emplace_back(
          "The kernel draws its tiles from a counter. The elements above are those of the first tile in which this "
          "thread stores a NaN here, which may not be the tile that it was at.");
    if (found_.has_stale_inputs)
      report_.missing.emplace_back(
          "The kernel overwrites its input, and other threads had gone on to do so. The numbers above may not be those "
          "that it read.");
    if (!leading_frame(report_.frames)->line && report_.launch_site->python_frames.empty())
      report_.missing.push_back(advice_for_lines(report_.grid ? report_.grid->kernel : ""));
    return std::move(report_);
  }

 private:
  const Event& event(Tag tag) const { return found_.replayed->events[tag]; }

  void describe_store() {
    const auto& launch = kernel_.launch;
    const bool is_staged = store_.location.space == MemorySpace::shared;
    const auto address = !is_staged        ? store_.location.address + found_.offset
                         : found_.replayed ? found_.replayed->copied_to
                                           : std::nullopt;
    report_.kind = ReportKind::nan;
    report_.title = "NaN";
    report_.verdict =
        fmt::format("block {} thread {} stored the first one, to {}", to_string(store_.block), to_string(store_.thread),
                    address ? names_.element_at(*address, found_.bytes) : "shared memory");
    report_.grid = Grid{
        .blocks = launch.blocks, .threads = launch.threads, .entry = launch.entry, .kernel = kernel_.symbol.name()};
    if (volume(launch.cluster) > 1) report_.grid->cluster = launch.cluster;
    report_.frames = frames_of(found_.place, found_.replayed ? found_.replayed->callers : std::vector<CodePlace>());
    report_.source_line = leading_source_line(report_.frames, sources_);
    report_.pc = store_.pc;
    report_.instruction = found_.place.instruction().text;
    report_.access = {store_.location.space,
                      found_.place.instruction().is(sass::Kind::atomic, sass::Kind::reduction) ? "atomic" : "write",
                      store_.bytes};
    report_.culprit = Culprit{.block = store_.block,
                              .threads = {{{.block = store_.block, .thread = store_.thread}, address}},
                              .certainty = Certainty::proven};
    report_.launch_site = host_.site_of(launch);
    if (address) report_.allocation = host_.allocation_at(*address, launch);
    if (is_staged && address)
      report_.evidence.emplace_back("The store is to shared memory, from where a bulk copy takes it.");
    if (found_.is_certain) return;
    report_.culprit->certainty = Certainty::inferred;
    report_.culprit->reason = is_staged
                                  ? "the kernel has a bulk copy, but it isn't known whether that takes this NaN along."
                                  : "the bits are the GPU's own NaN, but the code leaves room for an integer.";
  }

  std::string describe_launch() const {
    const auto& launch = kernel_.launch;
    const auto which = launch.graph_node ? fmt::format("kernel {} of a graph", *launch.graph_node)
                                         : fmt::format("number {} of this kernel", with_commas(launch.kernel_number));
    return fmt::format("The store was in launch {}, which is {}.", with_commas(launch.number), which);
  }

  void describe_origin(const Event& made) {
    switch (made.kind) {
      case Event::Kind::unknown:
        report_.missing.emplace_back("Its origin is unknown: integer instructions put its bits together.");
        return;
      case Event::Kind::loaded: return describe_input(made);
      default: break;
    }
    auto& origin = report_.origin.emplace(NanOrigin{frames_of(made.place, made.callers)});
    origin.source_line = leading_source_line(origin.frames, sources_);
    origin.instruction = made.place.instruction().text;
    origin.operation = made.kind == Event::Kind::constant ? "a constant" : operation_of(made);
    origin.block = made.block;
    origin.thread = made.thread;
    const auto by_whom =
        made.thread == store_.thread ? "" : fmt::format(" Thread {} computed that.", to_string(made.thread));
    report_.evidence.push_back(fmt::format("The NaN is {}.{}", describe_making(made), by_whom));
    report_.verdict += fmt::format("; it is from {}", origin.operation);
    std::set<Tag> told;
    for (std::size_t at = 0; at < made.operands.size(); ++at) {
      const auto& number = made.operands[at];
      auto& operand = origin.operands.emplace_back(OriginOperand{text_of(number), name_of(number.format)});
      if (!std::isinf(number.value)) continue;
      const auto sentence = trace_infinity(number, subject_for(made, at), operand);
      if (told.insert(number.tag).second) report_.evidence.push_back(sentence);
    }
  }

  // "The inf", "The second inf", "The inf in A"
  static std::string subject_for(const Event& made, std::size_t at) {
    const auto& number = made.operands[at];
    if (made.kind == Event::Kind::product)
      return fmt::format("The {} in {}", text_of(number), std::array{"A", "B", "the sum"}.at(at));
    const auto is_twin = [&](const Number& other) { return other.value == number.value && other.tag != number.tag; };
    const auto twin = std::ranges::find_if(made.operands, is_twin);
    const auto* which = twin == made.operands.end()                       ? ""
                        : std::cmp_less(at, twin - made.operands.begin()) ? "first "
                                                                          : "second ";
    return fmt::format("The {}{}", which, text_of(number));
  }

  // Follows "The NaN is".
  static std::string describe_making(const Event& made) {
    const auto frames = frames_of(made.place, made.callers);
    const auto location = describe_location(frames);
    const auto function = library_function(frames);
    if (made.kind == Event::Kind::constant) {
      const auto source = function.empty() ? "a constant " + location : fmt::format("from {} {}", function, location);
      if (!made.operands.empty() && made.operands[0].value == 0 && made.operands[1].value == 0)
        return source + ", chosen for an operand of 0, as in log(0)";
      return made.operands.empty() ? source
                                   : fmt::format("{}, chosen on comparing {} with {}", source,
                                                 text_of(made.operands[0]), text_of(made.operands[1]));
    }
    if (made.kind == Event::Kind::product)
      return fmt::format("from {} in the tensor cores' product A * B {}", operation_of(made), location);
    return function.empty() ? fmt::format("from {} {}", operation_of(made), location)
                            : fmt::format("from {} {}, where it is {}", function, location, operation_of(made));
  }

  // Fills in where it came from, and says the same in a sentence or two.
  std::string trace_infinity(const Number& number, const std::string& subject, OriginOperand& operand) {
    const auto& made = event(number.tag);
    if (made.kind == Event::Kind::unknown) return subject + " is of unknown origin.";
    if (made.kind == Event::Kind::loaded) return trace_input(made, number.format, false, subject, operand);
    operand.frames = frames_of(made.place, made.callers);
    auto sentence = fmt::format("{} is {}.", subject, describe_making(made));
    // A tensor core's sum becomes infinite where one of its inputs is.
    for (std::size_t at = 0; at < made.operands.size() && made.kind != Event::Kind::constant; ++at) {
      OriginOperand input;
      if (!std::isinf(made.operands[at].value) || made.operands[at].tag >= number.tag) continue;
      sentence += " " + trace_infinity(made.operands[at], subject_for(made, at), input);
      operand.from_host |= input.from_host;
    }
    return sentence;
  }

  std::string trace_input(const Event& load, NumberFormat used_as, bool is_nan, const std::string& subject,
                          OriginOperand& operand) {
    const auto first_used_as = load.format.value_or(used_as);
    const auto format = load.is_short && first_used_as.size > 2 ? bf16 : first_used_as;
    const auto& location = load.location;
    if (location.space == MemorySpace::constant) {
      const auto offset =
          location.bank == 0 ? kernel_.parameter_offset(location.address / format.size * format.size) : std::nullopt;
      operand.from_host = offset.has_value();
      return offset ? fmt::format("{} came from the host, as {}.", subject, names_.parameter_at(*offset))
                    : subject + " was in constant memory.";
    }
    operand.loaded_from = location.address / format.size * format.size;
    auto writer = find_writer(kernel_, modules_, host_, location.address, format, is_nan);
    operand.frames = std::move(writer.frames);
    operand.launch_site = std::move(writer.site);
    operand.from_host = writer.is_the_host;
    return fmt::format("{} was read from {}. {}", subject, names_.element_at(*operand.loaded_from, format.size),
                       writer.sentence);
  }

  // No instruction of this launch made it.
  void describe_input(const Event& load) {
    OriginOperand input;
    const auto format = found_.bytes == 8 ? f64 : found_.bytes == 4 ? f32 : f16;
    auto sentence = trace_input(load, format, true, "The NaN", input);
    if (load.used_by_product)
      report_.evidence.push_back(fmt::format("It entered the tensor cores' product A * B {} in {}.",
                                             describe_location(frames_of(load.used_by_product->place)),
                                             load.used_by_product->input));
    if (input.from_host) {
      report_.causes.push_back({CauseId::nan_from_host, std::move(sentence)});
      return;
    }
    report_.evidence.push_back(std::move(sentence));
    if (!input.frames.empty())
      report_.missing.emplace_back(
          "Its origin is unknown. That store wasn't reported, as it was skipped, or was of a copy or a constant, whose "
          "type the code doesn't show.");
  }

  LaunchedKernel& kernel_;
  const Store& store_;
  const StoredNan& found_;
  Modules& modules_;
  HostFacts& host_;
  Sources& sources_;
  ElementNames names_;
  Report report_;
};

}  // namespace

Report nan_report(LaunchedKernel& kernel, const StoredNan& found, Modules& modules, HostFacts& host, Sources& sources) {
  return NanReport(kernel, found, modules, host, sources).make();
}

}  // namespace warpsight::nan
