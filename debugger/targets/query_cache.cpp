#include "debugger/targets/query_cache.hpp"

#include "mi_client/record.hpp"

namespace warpsight::gdb {

Future<mi::Reply> QueryCache::get(const Context& context, const std::string& query, Mode mode,
                                  const std::function<Future<mi::Reply>()>& ask) {
  // A long search would otherwise keep an answer for every lane of a full GPU.
  constexpr std::size_t most_answers = 20'000;
  auto key = std::tuple(context, query, mode);
  if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
  if (answers_.size() >= most_answers) answers_.clear();
  return answers_[std::move(key)] = ask();
}

QueryCache::QueryCache() = default;
QueryCache::~QueryCache() = default;

void QueryCache::forget_answers() { answers_.clear(); }

void QueryCache::advance_epoch() {
  ++epoch_;
  answers_.clear();
}

}  // namespace warpsight::gdb
