#include "debugger/nan/writers.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "debugger/model/report.hpp"
#include "debugger/nan/replay/provenance.hpp"
#include "debugger/nan/store_types.hpp"
#include "debugger/nan/tool/shared_state.hpp"

namespace warpsight::nan {
namespace {

constexpr int most_copies_followed = 8;

class WriterSearch {
 public:
  WriterSearch(LaunchedKernel& reader, Modules& modules, HostFacts& host, NumberFormat format, bool is_nan)
      : held_(reader.held), modules_(modules), host_(host), format_(format), is_nan_(is_nan) {}

  // `address` is that of the two bytes with the exponent.
  Writer find(Address address, Serial before, int copies_left) {
    auto store = held_.special_store_at(address);
    if (store && store->launch >= before)
      return {"What put it there is unknown, since the same place has been stored to again."};
    const auto transfer = held_.transfer_to(address, before);
    if (store && (!transfer || store->launch > transfer->serial)) return by_kernel(*store, "stored it");
    if (transfer && transfer->kind != Transfer::Kind::device_copy && brought_it(*transfer, address))
      return by_host(*transfer);
    if (const auto staged = is_nan_ ? std::nullopt : held_.staged_infinity(format_ == f16, before);
        staged && has_this_format(*staged) && (!transfer || staged->launch > transfer->serial)) {
      auto writer = by_kernel(*staged, "was the latest to put an infinity in shared memory for a bulk copy");
      writer.sentence += " It is probably this one, but the addresses of bulk copies are not seen.";
      return writer;
    }
    if (transfer && transfer->kind == Transfer::Kind::device_copy && copies_left > 0) {
      auto writer = find(transfer->source + address - transfer->range.start, transfer->serial, copies_left - 1);
      if (copies_left == most_copies_followed)
        writer.sentence.insert(0, "It was copied there from elsewhere on the GPU. ");
      return writer;
    }
    return unknown(address, transfer ? "an atomic sum may have made it" : "the memory may never have been set");
  }

 private:
  bool brought_it(const Transfer& transfer, Address address) const {
    const auto word = transfer.source >> ((address - transfer.range.start) % 4 * 8) & 0xffff;
    const double value = to_double(word << (8 * format_.size - 16), format_);
    // The lower bits of a wide NaN aren't at hand, so it may read as an infinity here.
    return is_nan_ ? !std::isfinite(value) && (std::isnan(value) || format_.size > 2) : std::isinf(value);
  }

  bool has_this_format(const SpecialStore& store) {
    const auto launch = held_.launch(store.launch);
    if (!launch) return false;
    LaunchedKernel kernel(held_, modules_, *launch);
    const auto wanted = format_ == f16   ? tool::half_word
                        : format_ == f64 ? tool::double_word
                                         : tool::float_word | tool::bfloat_word;
    return (stored_type(kernel.code, kernel.place_at(store.pc), 0).types & wanted) != 0;
  }

  static Writer by_host(const Transfer& transfer) {
    const auto when = transfer.after_launch == 0 ? "before the first launch"
                                                 : fmt::format("after launch {}", with_commas(transfer.after_launch));
    const auto* how = transfer.kind == Transfer::Kind::memset ? "by a memset" : "in a copy";
    return {fmt::format("It came from the host, {} of {} {}.", how, byte_size(transfer.range.size), when), true};
  }

  Writer by_kernel(const SpecialStore& store, std::string_view deed) {
    const auto launch = held_.launch(store.launch);
    if (!launch) return {fmt::format("A launch long before {}.", deed)};
    LaunchedKernel kernel(held_, modules_, *launch);
    Writer writer{.frames = frames_of(kernel.place_at(store.pc)), .site = host_.site_of(*launch)};
    const auto* caller = user_frame(writer.site->python_frames, writer.site->host_frames);
    const bool has_line = leading_frame(writer.frames)->line.has_value();
    writer.sentence =
        fmt::format("Launch {}, of {}{}, {}{}.", with_commas(launch->number), readable_name(kernel.symbol.name()),
                    caller != nullptr ? " from " + describe_place(*caller) : "", deed,
                    has_line ? " " + describe_location(writer.frames) : "");
    return writer;
  }

  Writer unknown(Address address, std::string_view otherwise) {
    if (const auto allocation = held_.allocation_at(address); allocation && allocation->host_can_write)
      return {"No kernel stored it there, so it came from the host, which writes this memory directly.", true};
    return {fmt::format("What put it there is unknown: {}.", otherwise)};
  }

  HeldStore& held_;
  Modules& modules_;
  HostFacts& host_;
  NumberFormat format_;
  bool is_nan_;
};

}  // namespace

Writer find_writer(LaunchedKernel& reader, Modules& modules, HostFacts& host, Address address, NumberFormat format,
                   bool is_nan) {
  try {
    return WriterSearch(reader, modules, host, format, is_nan)
        .find(address, reader.launch.serial, most_copies_followed);
  } catch (const Error& error) {
    return {fmt::format("What put it there is unknown: {}.", error.what())};
  }
}

std::string describe_location(const std::vector<Frame>& frames) {
  const auto* frame = leading_frame(frames);
  return frame != nullptr && frame->line ? "at " + place(*frame) : "in this kernel";
}

}  // namespace warpsight::nan
