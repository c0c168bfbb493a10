#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace warpsight {

// A failure that the user should read. Its text names the cause and, where there is one, the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

// Fails with "WHAT: " and the text for errno.
[[noreturn]] void fail_with_errno(std::string_view what);

}  // namespace warpsight
