#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace warpsight::dap {

// Numbers for things that last until the program resumes: frames, and the parents of variables. A number is not used
// again soon, so a late request gets an error and never another stop's answer.
template <class T>
class Handles {
 public:
  explicit Handles(std::string_view what) : what_(what) {}

  std::int64_t add(T item) {
    items_.push_back(std::make_shared<T>(std::move(item)));
    return first_ + std::ssize(items_) - 1;
  }

  // The item is shared, since clear() may be called while a request waits.
  std::shared_ptr<T> at(std::int64_t id) const {
    if (id < first_ || id >= first_ + std::ssize(items_)) fail("There is no {} {} at this stop.", what_, id);
    return items_[id - first_];
  }

  void clear() {
    // The protocol's numbers have 31 bits.
    first_ = (first_ + std::ssize(items_) - 1) % (1 << 30) + 1;
    items_.clear();
  }

 private:
  std::string_view what_;
  std::int64_t first_ = 1;
  std::vector<std::shared_ptr<T>> items_;
};

}  // namespace warpsight::dap
