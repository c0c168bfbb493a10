#pragma once

// What was learnt at the stores that were held in a run, from which the same report can be made with no GPU.
// docs/formats.md has the layout.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/nan/stores/held_store.hpp"

namespace warpsight::nan {

class Evidence {
 public:
  Evidence() = default;
  // Fails if the bytes are damaged, or of a later version.
  explicit Evidence(std::string_view bytes);
  static bool is_evidence(std::string_view first_bytes);

  // Keeps what has been asked so far, and the cubins of the launches among it.
  void add(const HeldStore& held);
  std::string bytes() const;

  // In the order in which they were held. They refer to this object. What was never asked has no answer.
  std::vector<HeldStore> stores() const;

 private:
  struct Conversation {
    std::string message;
    std::map<std::string, std::string> replies;
  };

  std::vector<Conversation> conversations_;
  std::map<std::string, std::string> cubins_;
};

}  // namespace warpsight::nan
