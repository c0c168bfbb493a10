// A cache file holds a heading, the code itself, the listing's start and its lines. The code is compared on loading, so
// that neither a damaged file nor two sections with one hash can give a wrong listing.

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "debugger/sass/listing.hpp"

namespace warpsight::sass {
namespace {

constexpr std::string_view cache_prefix = "sass-";
constexpr std::uintmax_t cache_limit = std::uintmax_t{128} << 20;

Path cache_file(const BareCode& code) {
  return cache_folder() /
         fmt::format("{}{}-{:016x}", cache_prefix, code.architecture, std::hash<std::string>()(code.bytes));
}

std::string cache_heading(const BareCode& code) {
  return fmt::format("warpsight sass 1 sm_{} {}\n{}\n", code.architecture, code.bytes.size(), code.bytes);
}

std::uint64_t checksum(Address start, std::string_view lines) { return std::hash<std::string_view>()(lines) + start; }

void drop_oldest_beyond_limit() {
  std::vector<std::tuple<std::filesystem::file_time_type, std::uintmax_t, Path>> files;
  for (const auto& entry : std::filesystem::directory_iterator(cache_folder())) {
    if (!entry.path().filename().string().starts_with(cache_prefix)) continue;
    files.emplace_back(entry.last_write_time(), entry.file_size(), entry.path());
  }
  std::ranges::sort(files, std::greater());
  std::uintmax_t total = 0;
  for (const auto& [time, size, path] : files) {
    total += size;
    if (total > cache_limit) std::filesystem::remove(path);
  }
}

}  // namespace

std::optional<Listing> load_listing(const BareCode& code) {
  try {
    const auto path = cache_file(code);
    if (!is_regular_file(path)) return std::nullopt;
    const auto content = read_file(path, cache_limit);
    const auto heading = cache_heading(code);
    const auto end = content.find('\n', heading.size());
    if (!content.starts_with(heading) || end == std::string::npos) return std::nullopt;
    auto fields = std::string_view(content).substr(heading.size(), end - heading.size());
    Listing listing{parse_unsigned(take_word(fields)).value_or(0), content.substr(end + 1)};
    if (parse_unsigned(fields) == checksum(listing.start, listing.lines)) return listing;
    return std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void save_listing(const BareCode& code, const Listing& listing) {
  try {
    write_file_atomically(cache_file(code), fmt::format("{}{} {}\n{}", cache_heading(code), listing.start,
                                                        checksum(listing.start, listing.lines), listing.lines));
    // Looking at every file each time would cost more than the cache saves.
    if (std::hash<std::string>()(code.bytes) % 32 == 0) drop_oldest_beyond_limit();
  } catch (const std::runtime_error&) {
    return;
  }
}

}  // namespace warpsight::sass
