#include "debugger/recording/earlier_recording.hpp"

#include <cstdio>
#include <utility>

#include "base/error.hpp"
#include "debugger/recording/event_file.hpp"

namespace warpsight::recording {

EarlierRecording::EarlierRecording(const Path& path) {
  if (!is_recording(path)) return;
  home_ = is_symlink(path) ? canonical(path) : path;
  Path aside = home_.string() + ".earlier";
  for (int number = 2; exists(aside); ++number) aside.replace_extension(fmt::format("earlier{}", number));
  if (std::rename(home_.c_str(), aside.c_str()) != 0) fail_with_errno("Can't replace " + path.string());
  aside_ = aside;
}

EarlierRecording::~EarlierRecording() {
  if (!aside_.empty()) std::rename(aside_.c_str(), home_.c_str());
}

void EarlierRecording::remove() {
  if (!aside_.empty()) std::remove(keep().c_str());
}

Path EarlierRecording::keep() { return std::exchange(aside_, {}); }

}  // namespace warpsight::recording
