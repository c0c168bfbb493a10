#include <fcntl.h>

#include <algorithm>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/inspect/code_store.hpp"
#include "debugger/inspect/cuobjdump_output.hpp"
#include "debugger/inspect/fatbin_layout.hpp"

namespace warpsight {
namespace {

// The bodies of the kernels stay on the machine.
constexpr std::string_view ptx_outline_script =
    R"("$0" -ptx "$1" | LC_ALL=C grep -aF -e 'Fatbin ' -e 'arch = ' -e 'has debug' -e .version -e .entry -e .file)";

// cuobjdump extracts only to files, and units that share a name overwrite each other. So the files are links to a
// pipe, where the units arrive in order.
constexpr std::string_view extraction_script = R"(flag=$1 patterns=$2 file=$3; shift 3
for name; do ln -s /dev/fd/3 "./$name" || exit; done
"$0" "$flag" "$patterns" "$file" 3>&1 >/dev/null | cat)";

class FatbinStore : public CodeStore {
 public:
  FatbinStore(std::shared_ptr<Machine> machine, std::string path)
      : machine_(std::move(machine)), path_(std::move(path)) {
    if (machine_->is_local()) file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file_) return;
    if (const auto section = sass::find_elf_section(file_.get(), ".nv_fatbin"))
      layout_ = fatbin_layout(reader(), *section);
  }

  Inventory list(const ListingProgress& progress) override {
    if (layout_) {
      auto inventory = list_with_cuobjdump(progress);
      if (agrees_with(*layout_, inventory)) return inventory;
      layout_.reset();
    }
    return list_with_cuobjdump(progress);
  }

  std::map<std::size_t, std::string> read(const Inventory& inventory, const std::set<std::size_t>& units) override {
    if (units.empty()) return {};
    const auto kind = inventory.units[*units.begin()].kind;
    const auto scratch = machine_->make_scratch();
    std::vector<std::size_t> positions;  // Among the file's units of that kind.
    auto file = path_;
    if (layout_ && agrees_with(*layout_, inventory)) {
      std::vector<FatbinEntry> entries;
      for (const auto unit : units) {
        positions.push_back(entries.size());
        entries.push_back(layout_->at(unit));
      }
      file = scratch->write("part.fatbin", fatbin_of(reader(), entries));
    } else {
      const std::size_t first = std::ranges::find(inventory.units, kind, &CodeUnit::kind) - inventory.units.begin();
      for (const auto unit : units) positions.push_back(unit - first);
    }
    auto extracted = extract(file, kind, positions, *scratch);
    std::map<std::size_t, std::string> found;
    for (const auto unit : units) found.emplace(unit, std::move(extracted.at(found.size())));
    return found;
  }

 private:
  RangeReader reader() const {
    return [this](std::uint64_t offset, std::size_t size) {
      std::string bytes(size, '\0');
      bytes.resize(std::max<ssize_t>(0, pread(file_.get(), bytes.data(), size, static_cast<off_t>(offset))));
      return bytes;
    };
  }

  std::vector<std::string> unit_names(const std::string& file, CodeKind kind) const {
    const auto* const flag = kind == CodeKind::ptx ? "-lptx" : "-lelf";
    return parse_unit_names(machine_->run({{machine_->require_tool("cuobjdump"), flag, file}}).output, kind);
  }

  Inventory list_with_cuobjdump(const ListingProgress& progress) const {
    const auto cuobjdump = machine_->require_tool("cuobjdump");
    CuobjdumpParser sass(CodeKind::sass);
    CuobjdumpParser ptx(CodeKind::ptx);
    std::string errors;
    std::size_t total = layout_ ? std::ranges::count(*layout_, CodeKind::sass, &FatbinEntry::kind) : 0;
    const auto on_sass = [&](std::string_view bytes) {
      sass.feed(bytes);
      if (progress && total > 0) progress(std::min(sass.builder().unit_count(), total), total);
    };
    on_sass("");
    const auto lister = machine_->start({{cuobjdump, "-res-usage", path_}},
                                        {on_sass, [&](std::string_view bytes) { errors += bytes; }});
    std::unique_ptr<Process> outliner;
    if (!layout_ || total < layout_->size()) {
      outliner = machine_->start({{"sh", "-c", std::string(ptx_outline_script), cuobjdump, path_}},
                                 {[&](std::string_view bytes) { ptx.feed(bytes); }});
    }
    if (!layout_ && progress) total = unit_names(path_, CodeKind::sass).size();

    const auto status = lister->exited().get();
    if (!status.success() && !contains(errors, "does not contain device code")) {
      fail("Can't read the GPU code in {}: {}", path_,
           errors.empty() ? "cuobjdump " + status.describe() : trim(errors));
    }
    if (outliner) outliner->exited().get();
    sass.builder().merge(std::move(ptx.builder()));
    return std::move(sass.builder()).finish();
  }

  // `positions` are in order.
  std::vector<std::string> extract(const std::string& file, CodeKind kind, const std::vector<std::size_t>& positions,
                                   const Scratch& scratch) const {
    const auto names = unit_names(file, kind);
    if (positions.back() >= names.size()) fail("{} has changed, or is damaged: its listings disagree.", path_);
    // cuobjdump takes parts of names, between commas.
    std::set<std::string> patterns;
    for (const auto at : positions) patterns.insert(names[at].substr(names[at].rfind(',') + 1));
    std::vector<std::size_t> arriving;
    std::set<std::string> links;
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (std::ranges::none_of(patterns, [&](auto& part) { return contains(names[at], part); })) continue;
      if (contains(names[at], "/")) fail("{} holds code under the name of a path: {}", path_, names[at]);
      arriving.push_back(at);
      links.insert(names[at]);
    }

    Invocation extraction{
        {"sh", "-c", std::string(extraction_script), machine_->require_tool("cuobjdump"),
         kind == CodeKind::ptx ? "-xptx" : "-xelf", join({patterns.begin(), patterns.end()}, ","), file},
        {},
        scratch.path()};
    extraction.arguments.insert(extraction.arguments.end(), links.begin(), links.end());
    const auto result = machine_->run(extraction);
    const auto parts = split_units(result.output, kind);
    if (parts.size() != arriving.size()) {
      fail("cuobjdump extracted {} from {} where {} should be. {}", counted(parts.size(), "file"), path_,
           arriving.size(), trim(result.errors));
    }
    std::vector<std::string> found;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      if (std::ranges::binary_search(positions, arriving[at])) found.emplace_back(parts[at]);
    }
    return found;
  }

  std::shared_ptr<Machine> machine_;
  std::string path_;
  Descriptor file_;
  std::optional<std::vector<FatbinEntry>> layout_;
};

}  // namespace

std::unique_ptr<CodeStore> fatbin_store(std::shared_ptr<Machine> machine, std::string path) {
  return std::make_unique<FatbinStore>(std::move(machine), std::move(path));
}

}  // namespace warpsight
