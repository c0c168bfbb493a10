#pragma once

// Finds the functions and lines of addresses in the host's programs and libraries, with libelf and libdw.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "debugger/machine/sources.hpp"
#include "debugger/model/frame.hpp"

namespace warpsight::history {

class Symbolizer {
 public:
  explicit Symbolizer(const std::shared_ptr<Machine>& machine);
  ~Symbolizer();

  // The call that returns to `address`, innermost first if it was inlined. Names stay mangled. There is always a
  // frame, though it may be empty. A file on another machine is copied here, unless it is very large.
  std::vector<Frame> frames(Machine& machine, const std::string& path, Address address);

 private:
  class Module;

  std::unique_ptr<Module> open(Machine& machine, const std::string& path);

  Sources sources_;
  std::unique_ptr<TemporaryFolder> copies_;
  std::map<std::string, std::unique_ptr<Module>> modules_;
};

}  // namespace warpsight::history
