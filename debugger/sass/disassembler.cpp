#include "debugger/sass/disassembler.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/sass/line_table.hpp"
#include "debugger/sass/listing.hpp"

namespace warpsight::sass {
namespace {

// nvdisasm needs a fifth of its start-up time for this much, so a section's neighbours come along up to here.
constexpr std::size_t batch_bytes = 48 << 10;
constexpr std::size_t loaded_batch_bytes = 256 << 10;  // Loaded ones are likely to be callees, and asked for next.
constexpr std::size_t most_remembered = 512;
constexpr auto nvdisasm_limit = std::chrono::seconds(120);

// Tells images apart without reading all of a huge one. Its ends hold the symbols and the section table, and with them
// the load addresses.
std::size_t fingerprint(std::string_view image) {
  constexpr std::size_t whole_limit = 256 << 10;
  constexpr std::size_t end_bytes = 64 << 10;
  constexpr std::size_t samples = 64;
  const std::hash<std::string_view> hash;
  if (image.size() <= whole_limit) return hash(image);
  std::size_t value = image.size() ^ std::hash<const void*>()(image.data());
  value = value * 31 + hash(image.substr(0, end_bytes));
  value = value * 31 + hash(image.substr(image.size() - end_bytes));
  for (std::size_t at = 0; at < samples; ++at)
    value = value * 31 + hash(image.substr(image.size() / samples * at, 512));
  return value;
}

std::string run_nvdisasm(Machine& machine, const std::vector<BareCode>& batch) {
  const auto program = machine.require_tool("nvdisasm");
  std::string bytes;
  for (const auto& code : batch) bytes += code.bytes;
  const auto architecture = batch.front().architecture;
  const auto scratch = machine.make_scratch();
  // The "a" variants add instructions and take none away.
  const auto result = machine.run(
      {{program, "--no-dataflow", "--binary", fmt::format("SM{}{}", architecture, architecture >= 90 ? "a" : ""),
        scratch->write("code.bin", bytes)}},
      {}, nvdisasm_limit);
  if (result.status.success()) return result.output;
  const auto complaint = trim(result.errors);
  fail("{} can't read this sm_{} code ({}). A newer CUDA toolkit may.", program, architecture,
       complaint.empty() ? "it " + result.status.describe() : printable(complaint.substr(0, complaint.find('\n'))));
}

}  // namespace

std::vector<std::uint32_t> sections_listed_with(const Cubin& cubin, std::uint32_t section) {
  std::set<std::tuple<bool, std::size_t, std::uint32_t>> others;
  for (const auto& function : cubin.functions()) {
    const auto& other = cubin.sections()[function.section];
    if (function.section != section) others.emplace(other.address == 0, other.bytes.size(), function.section);
  }
  std::vector<std::uint32_t> batch{section};
  std::size_t total = 0;
  for (const auto& [is_unloaded, size, other] : others) {
    if (total + size > (is_unloaded ? batch_bytes : loaded_batch_bytes)) continue;
    total += size;
    batch.push_back(other);
  }
  return batch;
}

struct Disassembler::State {
  struct Known {
    std::shared_ptr<const Function> function;
    bool lines_only = false;
  };

  std::shared_ptr<Machine> machine;
  DiskCache cache;
  std::shared_ptr<ListingStore> store;
  std::map<BareCode, Future<std::optional<Listing>>> listings;  // Without a value where a whole batch failed.
  std::map<std::size_t, std::vector<Known>> functions;          // By the image's fingerprint.
  std::set<BareCode> unbatched;                                 // Those of batches that failed.
  Tasks tasks;

  // nvdisasm refuses a whole batch for one bad instruction, so after a failure each section is tried by itself.
  Listing listing(const Cubin& cubin, std::uint32_t section) {
    while (true) {
      const auto started = start_listing(cubin, section);
      if (const auto& found = started.get()) return *found;
    }
  }

  Future<std::optional<Listing>> start_listing(const Cubin& cubin, std::uint32_t section) {
    auto wanted = bare_code(cubin, section);
    if (const auto known = listings.find(wanted); known != listings.end()) return known->second;
    if (listings.size() > most_remembered) listings.clear();
    auto saved = store ? store->load(wanted) : std::nullopt;
    if (!saved && cache == DiskCache::use) saved = load_listing(wanted);
    if (saved) {
      listings[wanted].set(std::move(saved));
      return listings[wanted];
    }
    std::vector<BareCode> batch;
    std::vector<Future<std::optional<Listing>>> results;
    for (const auto member : unbatched.contains(wanted) ? std::vector{section} : sections_listed_with(cubin, section)) {
      auto code = bare_code(cubin, member);
      if (member != section && unbatched.contains(code)) continue;
      const auto [entry, is_new] = listings.try_emplace(std::move(code));
      if (!is_new) continue;
      batch.push_back(entry->first);
      results.push_back(entry->second);
    }
    tasks.spawn([this, batch, results] { disassemble(batch, results); });
    return results.front();
  }

  void disassemble(const std::vector<BareCode>& batch, const std::vector<Future<std::optional<Listing>>>& results) {
    std::size_t at = 0;
    try {
      const auto output = run_nvdisasm(*machine, batch);
      Address start = 0;
      for (; at < batch.size(); start += batch[at++].bytes.size()) {
        auto cut = cut_listing(output, start, batch[at].bytes.size());
        if (!cut) fail("nvdisasm left out some of the instructions. A newer CUDA toolkit may read them.");
        if (cache == DiskCache::use) save_listing(batch[at], *cut);
        if (store) store->save(batch[at], *cut);
        results[at].set(std::move(cut));
      }
    } catch (const std::exception&) {
      if (batch.size() == 1) return results[0].set_failure(std::current_exception());
      for (; at < batch.size(); ++at) {
        unbatched.insert(batch[at]);
        listings.erase(batch[at]);
        results[at].set(std::nullopt);
      }
    }
  }

  std::shared_ptr<const Function> build(const Cubin& cubin, const Symbol& symbol, bool lines_only) {
    auto function = std::make_shared<Function>();
    function->symbol = symbol;
    function->architecture = cubin.architecture();
    read_source_lines(cubin, *function);
    if (lines_only) return function;
    try {
      function->instructions = instructions_of(listing(cubin, symbol.section), cubin, symbol);
      function->flow = ControlFlow(function->instructions);
    } catch (const Error& error) {
      function->missing = error.what();
    }
    return function;
  }

  std::shared_ptr<const Function> find(const CodeImage& image, Address pc, bool lines_only) {
    const auto key = fingerprint(image.relocated);
    for (const auto& known : functions[key]) {
      if (known.function->symbol.contains(pc) && (lines_only || !known.lines_only)) return known.function;
    }
    try {
      const Cubin cubin(image.relocated);
      const auto* const symbol = cubin.function_at(pc);
      if (symbol == nullptr) return nullptr;
      auto function = build(cubin, *symbol, lines_only);
      if (functions.size() > most_remembered / 16) functions.clear();
      functions[key].push_back({function, lines_only});
      return function;
    } catch (const Error&) {
      return nullptr;
    }
  }
};

Disassembler::Disassembler(std::shared_ptr<Machine> machine, DiskCache cache) : state_(std::make_unique<State>()) {
  state_->machine = std::move(machine);
  state_->cache = cache;
}

Disassembler::~Disassembler() = default;

void Disassembler::use_store(std::shared_ptr<ListingStore> store) { state_->store = std::move(store); }

void Disassembler::prepare(const CodeImage& image, Address pc) {
  try {
    const Cubin cubin(image.relocated);
    if (const auto* const symbol = cubin.function_at(pc)) state_->start_listing(cubin, symbol->section);
  } catch (const Error&) {
    return;  // function_at will find nothing there either.
  }
}

std::shared_ptr<const Function> Disassembler::function_at(const CodeImage& image, Address pc) {
  return state_->find(image, pc, false);
}

std::shared_ptr<const Function> Disassembler::function_at(Snapshot& snapshot, DeviceId device, Address pc) {
  const auto image = snapshot.code_at(device, pc);
  return image ? function_at(*image, pc) : nullptr;
}

std::shared_ptr<const Function> Disassembler::function(const Cubin& cubin, const Symbol& symbol) {
  return state_->build(cubin, symbol, false);
}

std::vector<Frame> Disassembler::stack(Snapshot& snapshot, DeviceId device, Address pc,
                                       std::span<const Address> return_addresses) {
  std::vector<Frame> frames;
  std::shared_ptr<const Function> function;
  const auto add = [&](Address place) {
    if (!function || !function->symbol.contains(place)) {
      const auto image = snapshot.code_at(device, place);
      function = image ? state_->find(*image, place, true) : nullptr;
    }
    const auto found = function ? function->frames_at(place) : std::vector{Frame{.pc = place}};
    frames.insert(frames.end(), found.begin(), found.end());
  };
  add(pc);
  for (const auto address : return_addresses) add(address - instruction_size);
  return frames;
}

}  // namespace warpsight::sass
