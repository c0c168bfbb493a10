#include "debugger/sass/line_table.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "debugger/binary/debug_info.hpp"

namespace warpsight::sass {
namespace {

// A small corrupt file could otherwise describe chains that take far more memory than it does.
constexpr std::size_t deepest_inlining = 256;
constexpr std::size_t most_frame_bytes = std::size_t{256} << 20;

// Gives each instruction of a function its inline chain. Instructions with equal chains share one.
class ChainBuilder {
 public:
  explicit ChainBuilder(Function& function) : function_(function) {}

  void add_lines(const std::vector<LineRow>& rows) {
    const auto& symbol = function_.symbol;
    std::map<std::vector<std::tuple<const char*, int, const char*>>, std::uint32_t> known;
    Address done = symbol.address;
    for (const auto& row : rows) {
      const auto from = std::max(row.begin, done);
      const auto to = std::min(row.end, symbol.address + symbol.size);
      if (from >= to || frame_bytes_ > most_frame_bytes) continue;
      done = to;
      std::vector<const LineRow*> chain{&row};
      while (chain.back()->caller && chain.size() < deepest_inlining) chain.push_back(&rows[*chain.back()->caller]);
      decltype(known)::key_type key;
      for (const auto* link : chain) {
        key.emplace_back(link->place.file.data(), link->place.line, link->inlined_function.data());
      }
      const auto [entry, is_new] = known.emplace(std::move(key), function_.chains.size());
      if (is_new) function_.chains.push_back(frames_of(chain));
      const auto last = std::min((to - symbol.address) / instruction_size, function_.chain_of.size());
      for (auto index = (from - symbol.address) / instruction_size; index < last; ++index) {
        function_.chain_of[index] = entry->second;
      }
    }
  }

  // These serve the instructions to which the line table gave a single frame.
  void add_inlined_calls(std::vector<InlinedCall> calls) {
    std::ranges::stable_sort(calls, {}, &InlinedCall::begin);
    std::map<std::pair<std::uint32_t, const InlinedCall*>, std::uint32_t> known;
    std::vector<const InlinedCall*> open;
    auto next = calls.begin();
    for (std::size_t index = 0; index < function_.chain_of.size() && frame_bytes_ <= most_frame_bytes; ++index) {
      const Address pc = function_.symbol.address + index * instruction_size;
      for (; next != calls.end() && next->begin <= pc; ++next) {
        if (open.size() < deepest_inlining && next->end > pc) open.push_back(&*next);
      }
      std::erase_if(open, [&](const InlinedCall* call) { return call->end <= pc; });
      auto& chain = function_.chain_of[index];
      if (open.empty() || function_.chains[chain].size() != 1) continue;
      const auto [entry, is_new] = known.emplace(std::pair(chain, open.back()), function_.chains.size());
      if (is_new) function_.chains.push_back(with_callers(function_.chains[chain].front(), open));
      chain = entry->second;
    }
  }

 private:
  std::vector<Frame> frames_of(const std::vector<const LineRow*>& chain) {
    std::vector<Frame> frames;
    for (const auto* row : chain) {
      frames.push_back(frame_at(row->place));
      if (row != chain.back()) mark_inlined(frames.back(), short_name_of(row->inlined_function));
    }
    return frames;
  }

  std::vector<Frame> with_callers(const Frame& innermost, const std::vector<const InlinedCall*>& calls) {
    std::vector<Frame> frames{innermost};
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      mark_inlined(frames.back(), (*call)->function);
      frames.push_back(frame_at((*call)->call));
    }
    return frames;
  }

  Frame frame_at(const SourcePlace& place) {
    Frame frame{.function = function_.chains[0][0].function};
    if (place.line > 0) {
      frame.file = place.file;
      frame.line = place.line;
    }
    frame_bytes_ += sizeof frame + frame.function.size() + frame.file.size();
    return frame;
  }

  void mark_inlined(Frame& frame, std::string_view function) {
    frame.function = function;
    frame.inlined = true;
    frame_bytes_ += function.size();
  }

  const std::string& short_name_of(std::string_view mangled) {
    const auto [entry, is_new] = short_names_.try_emplace(mangled);
    if (is_new) entry->second = short_name(demangle(mangled));
    return entry->second;
  }

  Function& function_;
  std::map<std::string_view, std::string> short_names_;
  std::size_t frame_bytes_ = 0;
};

}  // namespace

void read_source_lines(const Cubin& cubin, Function& function) {
  function.chains = {{Frame{.function = short_name(function.symbol.name())}}};
  function.chain_of.assign(function.symbol.size / instruction_size, 0);
  const DebugInfo debug_info(cubin);
  const auto rows = debug_info.lines(function.symbol.section);
  if (rows.empty()) return;
  ChainBuilder builder(function);
  builder.add_lines(rows);
  builder.add_inlined_calls(debug_info.inlined_calls(function.symbol.section));
}

}  // namespace warpsight::sass
