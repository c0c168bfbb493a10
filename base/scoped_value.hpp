#pragma once

#include <utility>

namespace warpsight {

// Gives a variable a value until the end of the scope.
template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value) : variable_(variable), earlier_(std::exchange(variable, std::move(value))) {}
  ~ScopedValue() { variable_ = std::move(earlier_); }
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;

 private:
  T& variable_;
  T earlier_;
};

}  // namespace warpsight
