#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/inspect/code_store.hpp"
#include "debugger/inspect/cuobjdump_output.hpp"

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
      : machine_(std::move(machine)), path_(std::move(path)) {}

  Inventory list(const ListingProgress& progress) override {
    const auto cuobjdump = machine_->require_tool("cuobjdump");
    CuobjdumpParser sass(CodeKind::sass);
    CuobjdumpParser ptx(CodeKind::ptx);
    std::string errors;
    std::size_t total = 0;
    const auto on_sass = [&](std::string_view bytes) {
      sass.feed(bytes);
      if (progress && total > 0) progress(std::min(sass.builder().unit_count(), total), total);
    };
    const auto lister = machine_->start({{cuobjdump, "-res-usage", path_}},
                                        {on_sass, [&](std::string_view bytes) { errors += bytes; }});
    const auto outliner = machine_->start({{"sh", "-c", std::string(ptx_outline_script), cuobjdump, path_}},
                                          {[&](std::string_view bytes) { ptx.feed(bytes); }});
    const auto names = machine_->run({{cuobjdump, "-lelf", "-lptx", path_}}).output;
    auto unit_names = parse_unit_names(names, CodeKind::sass);
    total = unit_names.size();
    std::ranges::move(parse_unit_names(names, CodeKind::ptx), std::back_inserter(unit_names));

    const auto status = lister->exited().get();
    if (!status.success() && !contains(errors, "does not contain device code")) {
      fail("Can't read the GPU code in {}: {}", path_,
           errors.empty() ? "cuobjdump " + status.describe() : trim(errors));
    }
    outliner->exited().get();
    if (sass.builder().unit_count() != total || total + ptx.builder().unit_count() != unit_names.size()) {
      fail("cuobjdump's listings of {} disagree. The file may be damaged, or still being written.", path_);
    }
    sass.builder().merge(std::move(ptx.builder()));
    auto inventory = std::move(sass.builder()).finish();
    for (std::size_t at = 0; at < unit_names.size(); ++at) inventory.units[at].name = std::move(unit_names[at]);
    return inventory;
  }

  std::map<std::size_t, std::string> read(const Inventory& inventory, const std::set<std::size_t>& units) override {
    if (units.empty()) return {};
    const auto kind = inventory.units[*units.begin()].kind;
    // cuobjdump takes parts of names, between commas.
    std::set<std::string> patterns;
    for (const auto unit : units) {
      const auto& name = inventory.units[unit].name;
      patterns.insert(name.substr(name.rfind(',') + 1));
    }
    std::vector<std::size_t> arriving;
    std::set<std::string> names;
    for (std::size_t at = 0; at < inventory.units.size(); ++at) {
      const auto& unit = inventory.units[at];
      if (unit.kind != kind || std::ranges::none_of(patterns, [&](auto& part) { return contains(unit.name, part); })) {
        continue;
      }
      if (contains(unit.name, "/")) fail("{} holds code under the name of a path: {}", path_, unit.name);
      arriving.push_back(at);
      names.insert(unit.name);
    }

    const auto scratch = machine_->make_scratch();
    Invocation extraction{
        {"sh", "-c", std::string(extraction_script), machine_->require_tool("cuobjdump"),
         kind == CodeKind::ptx ? "-xptx" : "-xelf", join({patterns.begin(), patterns.end()}, ","), path_},
        {},
        scratch->path()};
    extraction.arguments.insert(extraction.arguments.end(), names.begin(), names.end());
    const auto result = machine_->run(extraction);
    const auto parts = split_units(result.output, kind);
    if (parts.size() != arriving.size()) {
      fail("cuobjdump extracted {} from {} where {} should be. {}", counted(parts.size(), "file"), path_,
           arriving.size(), trim(result.errors));
    }
    std::map<std::size_t, std::string> found;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      if (units.contains(arriving[at])) found[arriving[at]] = parts[at];
    }
    return found;
  }

 private:
  std::shared_ptr<Machine> machine_;
  std::string path_;
};

}  // namespace

std::unique_ptr<CodeStore> fatbin_store(std::shared_ptr<Machine> machine, std::string path) {
  return std::make_unique<FatbinStore>(std::move(machine), std::move(path));
}

}  // namespace warpsight
