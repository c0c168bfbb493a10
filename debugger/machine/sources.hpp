#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debugger/machine/machine.hpp"

namespace warpsight {

struct SourceFile {
  std::string path;  // Where it was found.
  std::vector<std::string> lines;
  bool is_whole = true;  // False if it is larger than the limit, and only its first lines are here.
};

// One line of a file, kept with a dump so that it can be shown where the file is absent or has changed since.
struct SourceLine {
  std::string file;
  int number = 0;
  std::string text;
};

// --source-map FROM=TO
struct SourceMapping {
  std::string from;
  std::string to;
};

// Finds source files by the names that the compiler recorded, often on another machine: by the source map, then as
// named, then by ever shorter tails of the name under each added folder and the working folder.
class Sources {
 public:
  Sources(std::shared_ptr<Machine> machine, std::vector<SourceMapping> mappings);

  // The folder of a dump or a program.
  void add_folder(std::string folder);
  void add_mapping(SourceMapping mapping);
  // A file that was compiled from memory. It stands for every path that ends in `name`.
  void add_text(const std::string& name, std::string_view text);
  void forget() { files_.clear(); }

  // Null if it is nowhere to be found.
  std::shared_ptr<const SourceFile> find(const std::string& name);
  std::optional<std::string> line(const std::string& name, int number);

  // line() answers from these before it looks for a file.
  void add_lines(const std::vector<SourceLine>& lines);
  // Those that line() has returned.
  std::vector<SourceLine> lines_read() const;

 private:
  std::vector<std::string> candidates(const std::string& name) const;

  std::shared_ptr<Machine> machine_;
  std::vector<SourceMapping> mappings_;
  std::vector<std::string> folders_;
  std::map<std::string, std::shared_ptr<const SourceFile>> files_;
  std::map<std::pair<std::string, int>, std::string> added_lines_;
  std::map<std::pair<std::string, int>, std::string> lines_read_;
  std::map<std::string, std::shared_ptr<const SourceFile>> texts_;
};

// Why the file has no line of that number.
std::string missing_line_message(const SourceFile& file, int number);
// "Can't find NAME…", with the cure.
std::string missing_source_message(const std::string& name);

}  // namespace warpsight
