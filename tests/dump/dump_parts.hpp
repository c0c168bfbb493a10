#pragma once

// A dump taken apart, so that tests can change it and put it together again.

#include <elf.h>

#include <cstring>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::testing {

struct DumpParts {
  struct Part {
    Elf64_Shdr header{};
    std::string bytes;

    template <class T>
    void set(std::size_t offset, T value) {
      std::memcpy(&bytes.at(offset), &value, sizeof value);
    }
  };

  explicit DumpParts(const std::string& name) {
    const auto file = read_file(dump(name));
    std::memcpy(&header, file.data(), sizeof header);
    parts.resize(header.e_shnum);
    for (std::size_t at = 0; at < parts.size(); ++at) {
      std::memcpy(&parts[at].header, &file[header.e_shoff + at * sizeof(Elf64_Shdr)], sizeof(Elf64_Shdr));
      parts[at].bytes = file.substr(parts[at].header.sh_offset, parts[at].header.sh_size);
    }
  }

  // The first of that type that isn't empty.
  Part& first(std::uint32_t type) {
    for (auto& part : parts) {
      if (part.header.sh_type == type && !part.bytes.empty()) return part;
    }
    fail("no section of type {:#x}", type);
  }

  std::string bytes() const {
    std::string file(sizeof header, '\0');
    std::string headers;
    for (auto part : parts) {
      part.header.sh_offset = file.size();
      if (part.header.sh_type != SHT_NULL) part.header.sh_size = part.bytes.size();
      file += part.bytes;
      headers.append(reinterpret_cast<const char*>(&part.header), sizeof part.header);
    }
    auto start = header;
    start.e_shoff = file.size();
    start.e_shnum = parts.front().header.sh_size != 0 ? 0 : parts.size();
    std::memcpy(file.data(), &start, sizeof start);
    return file + headers;
  }

  Elf64_Ehdr header{};
  std::vector<Part> parts;
};

inline Path scratch_file(const std::string& name, std::string_view bytes) {
  Path path = scratch_folder() / name;
  create_directories(path.parent_path());
  write_file_atomically(path, bytes);
  return path;
}

}  // namespace warpsight::testing
