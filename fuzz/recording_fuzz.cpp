#include <cstdint>
#include <string_view>

#include "base/error.hpp"
#include "debugger/recording/answers.hpp"
#include "debugger/recording/event_file.hpp"
#include "fuzz/in_place_mutator.hpp"

// The bytes are tried as a file, and as the events inside one, which mutations of packed data seldom reach.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpsight::recording;
  constexpr std::size_t unpacked_limit = 16 << 20;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    const auto recording = index_events(bytes.starts_with("warpsight") ? unpack_events(bytes, unpacked_limit)
                                                                       : UnpackedEvents{std::string(bytes)});
    Answers answers(recording);
    for (const auto& stop : recording.stops) {
      answers.move_to(stop.moment);
      for (const auto& [query, replies] : recording.answers) {
        answers.to(stop.image.context, std::string(query.substr(0, query.size() - 1)));
      }
    }
  } catch (const warpsight::Error&) {
    return 0;
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  return warpsight::fuzz::mutate_in_place(data, size, max_size, seed);
}
