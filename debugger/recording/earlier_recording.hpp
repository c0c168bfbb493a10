#pragma once

// A recording is written under its own name from the start, so that a crash leaves it where it is expected. One that
// had that name waits as NAME.earlier meanwhile, and so outlives a full disk, a crash and a mistyped program.

#include "base/files.hpp"

namespace warpsight::recording {

class EarlierRecording {
 public:
  // Does nothing unless there is a recording at the path. Fails if it can't be moved.
  explicit EarlierRecording(const Path& path);
  // Puts it back in the place of the new one, unless it was removed or kept.
  ~EarlierRecording();
  EarlierRecording(const EarlierRecording&) = delete;
  EarlierRecording& operator=(const EarlierRecording&) = delete;

  void remove();
  // Leaves it under its other name, and gives that. Empty if there is none.
  Path keep();

 private:
  Path home_;
  Path aside_;
};

}  // namespace warpsight::recording
