#include "tests/support/fixtures.hpp"

#include <elf.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/machine/machine.hpp"
#include "debugger/machine/versions.hpp"
#include "tests/support/cuda_gdb_release.hpp"

namespace warpsight::testing {
namespace {

namespace fs = std::filesystem;

Path build_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::string output_of(const Invocation& invocation) {
  auto result = run_process(invocation);
  if (!result.status.success())
    fail("{} failed:\n{}{}", shell_join(invocation.arguments), result.output, result.errors);
  return std::move(result.output);
}

Path compiled(const std::string& compiler, const Path& source, std::vector<std::string> flags) {
  const Path file = project_file(source);
  const auto key = std::hash<std::string>{}(compiler + file.string() + shell_join(flags) + read_file(file));
  Path program = build_folder() / "debuggees" / fmt::format("{:016x}", key) / file.stem();
  if (exists(program)) return program;
  create_directories(program.parent_path());
  // Shards of the suite may compile the same program at once.
  const auto unfinished = fmt::format("{}.{}", program.string(), getpid());
  flags.insert(flags.begin(), {compiler, file, "-o", unfinished});
  output_of({.arguments = flags});
  fs::rename(unfinished, program);
  return program;
}

}  // namespace

Path project_file(const Path& relative) {
  Path folder = build_folder();
  while (!exists(folder / "tests/support/fixtures.hpp")) {
    if (folder == folder.root_path()) fail("The build folder must be inside the project.");
    folder = folder.parent_path();
  }
  return folder / relative;
}

Path warpsight_program() { return build_folder() / "warpsight"; }

const Path& scratch_folder() {
  static const TemporaryFolder folder;
  return folder.path();
}

void isolate_user_folders() {
  setenv("XDG_CACHE_HOME", (scratch_folder() / "cache").c_str(), 1);
  setenv("XDG_STATE_HOME", (scratch_folder() / "state").c_str(), 1);
}

bool cuda_gdb_is_before(Release release) {
  static const auto own = release_in_banner(output_of({{local_machine()->require_tool("cuda-gdb"), "--version"}}));
  return own && *own < release;
}

std::string for_this_cuda_gdb(std::string dump) {
  using namespace std::string_view_literals;
  constexpr auto new_start = "\177ELF\x02\x01\x01\x41\x08"sv;
  if (!cuda_gdb_is_before(range_of(Capability::cubins_of_cuda_13).since)) return dump;
  for (auto at = dump.find(new_start, 1); at != std::string::npos; at = dump.find(new_start, at + 1)) {
    dump.replace(at + EI_OSABI, 2, "\x33\x07");
    dump.replace(at + offsetof(Elf64_Ehdr, e_flags), 4, "\x5a\x05\x5a\x00"sv);
  }
  return dump;
}

Path packed_dump(const std::string& name) { return project_file("tests/data/dumps") / (name + ".core.xz"); }

Path dump(const std::string& name) {
  const Path folder = scratch_folder() / "dumps";
  if (create_directories(folder)) {
    for (const auto& example : fs::directory_iterator(project_file("examples"))) {
      if (example.path().extension() == ".cu") copy_file(example.path(), folder / example.path().filename());
    }
  }
  Path unpacked = folder / (name + ".core");
  if (!exists(unpacked))
    write_file_atomically(unpacked, for_this_cuda_gdb(output_of({.arguments = {"xz", "-dc", packed_dump(name)}})));
  return unpacked;
}

bool has_gpu() {
  static const bool found = [] {
    const auto lister = local_machine()->find_tool("nvidia-smi");
    return lister && run_process({.arguments = {*lister, "-L"}}).output.starts_with("GPU ");
  }();
  return found;
}

Path cuda_program(const Path& source, Build build, const std::vector<std::string>& flags) {
  auto all = shell_split(build == Build::debug ? "-g -G" : build == Build::optimised ? "-O3 -lineinfo" : "-O3");
  const auto given = shell_join(flags);
  if (!contains(given, "-arch") && !contains(given, "-gencode"))
    all.emplace_back(has_gpu() ? "-arch=native" : "-arch=sm_90");
  all.insert(all.end(), flags.begin(), flags.end());
  return compiled(local_machine()->require_tool("nvcc"), source, all);
}

Path host_program(const Path& source, const std::vector<std::string>& flags) { return compiled("g++", source, flags); }

ProcessResult run_warpsight(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), warpsight_program());
  return run_process({.arguments = std::move(arguments)}, input, std::chrono::minutes(3));
}

}  // namespace warpsight::testing
