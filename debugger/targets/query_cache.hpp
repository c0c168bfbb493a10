#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>

#include "debugger/targets/backend.hpp"
#include "debugger/targets/settings.hpp"

namespace warpsight::gdb {

// Keeps cuda-gdb's answers for as long as they hold. An answer that is still on its way is shared too.
class QueryCache {
 public:
  // Defined where mi::Reply is complete.
  QueryCache();
  ~QueryCache();
  QueryCache(const QueryCache&) = delete;
  QueryCache& operator=(const QueryCache&) = delete;

  // Calls `ask` unless this query has been asked in this epoch.
  Future<mi::Reply> get(const Context& context, const std::string& query, Mode mode,
                        const std::function<Future<mi::Reply>()>& ask);

  // Grows whenever a value in the program may have changed.
  std::uint64_t epoch() const { return epoch_; }
  void advance_epoch();
  // For when the program is the same, but gdb has learnt more about it.
  void forget_answers();

 private:
  std::uint64_t epoch_ = 0;
  std::map<std::tuple<Context, std::string, Mode>, Future<mi::Reply>> answers_;
};

}  // namespace warpsight::gdb
