#include "debugger/unattended/python_process.hpp"

#include <elf.h>

#include <cstring>

#include "base/error.hpp"
#include "debugger/binary/elf_image.hpp"

namespace warpsight {
namespace {

// Each reading starts a program, so it takes a whole page, and keeps it.
class PagedMemory {
 public:
  PagedMemory(Machine& machine, int pid) : machine_(machine), pid_(pid) {}

  std::vector<std::uint8_t> read(Address address, std::size_t size) {
    constexpr std::size_t longest_item = 1 << 20;
    if (size > longest_item) fail("A Python object of {} bytes is not to be believed.", size);
    std::vector<std::uint8_t> bytes;
    while (bytes.size() < size) {
      const auto at = address + bytes.size();
      const auto part = page(at / page_bytes).substr(at % page_bytes, size - bytes.size());
      bytes.insert(bytes.end(), part.begin(), part.end());
    }
    return bytes;
  }

 private:
  static constexpr std::uint64_t page_bytes = 4096;

  std::string_view page(std::uint64_t number) {
    auto& bytes = pages_[number];
    if (bytes.empty()) {
      bytes = machine_
                  .run({{"dd", fmt::format("if=/proc/{}/mem", pid_), fmt::format("bs={}", page_bytes),
                         fmt::format("skip={}", number), "count=1"}})
                  .output;
    }
    if (bytes.size() != page_bytes) fail("The memory of process {} can't be read.", pid_);
    return bytes;
  }

  Machine& machine_;
  int pid_;
  std::map<std::uint64_t, std::string> pages_;
};

}  // namespace

const PythonProcesses::Exports& PythonProcesses::exports_of(int pid, const std::string& file) {
  if (const auto known = exports_.find(file); known != exports_.end()) return known->second;
  const auto image = machine_.read_file(fmt::format("/proc/{}/root{}", pid, file)).value_or("");
  const auto sections = sass::elf_sections(image);
  Exports exports;
  for (const auto& section : sections) {
    if (section.type != SHT_DYNSYM || section.link >= sections.size()) continue;
    Elf64_Ehdr header{};
    std::memcpy(&header, image.data(), sizeof header);
    exports.is_relocated = header.e_type == ET_DYN;
    const auto names = sections[section.link].bytes;
    for (auto rest = section.bytes; rest.size() >= sizeof(Elf64_Sym); rest.remove_prefix(sizeof(Elf64_Sym))) {
      Elf64_Sym symbol{};
      std::memcpy(&symbol, rest.data(), sizeof symbol);
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names.size()) continue;
      const auto name = names.substr(symbol.st_name);
      exports.symbols.emplace(name.substr(0, name.find('\0')), symbol.st_value);
    }
  }
  return exports_[file] = std::move(exports);
}

std::vector<PythonThread> PythonProcesses::threads(int pid, const ProcessFacts& facts) {
  PagedMemory memory(machine_, pid);
  const auto find_symbol = [&](std::string_view name) -> Address {
    for (const auto& [file, start] : facts.python_files) {
      const auto& exports = exports_of(pid, file);
      const auto found = exports.symbols.find(name);
      if (found != exports.symbols.end()) return found->second + (exports.is_relocated ? start : 0);
    }
    fail("Process {} has no symbol {}.", pid, name);
  };
  return python_threads({find_symbol, [&](Address address, std::size_t size) { return memory.read(address, size); }});
}

}  // namespace warpsight
