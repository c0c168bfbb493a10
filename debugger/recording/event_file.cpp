#include "debugger/recording/event_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include <array>
#include <vector>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::recording {
namespace {

constexpr std::string_view signature = "warpsight recording ";
constexpr int compression_level = 9;
// Each stop repeats much of the last, so the window should reach back over a whole one.
constexpr int window_bits = 24;
constexpr std::size_t most_fields = 64;

[[noreturn]] void refuse_damaged(std::string_view why) {
  fail("This recording is damaged ({}). Copy it again, as a binary file.", why);
}

std::string_view take_signature(std::string_view file) {
  if (file.empty()) fail("This file is empty, so it is not a recording.");
  if (!file.starts_with(signature)) fail("This is not a recording. Make one with 'warpsight --record FILE PROGRAM'.");
  const auto end = file.find('\n');
  const auto version = parse_unsigned(file.substr(signature.size(), end - signature.size()));
  if (!version || end == std::string_view::npos) refuse_damaged("its first line has no version");
  if (*version != format_version) {
    fail("This recording has format {}, and this warpsight reads format {}. Use a newer warpsight.", *version,
         format_version);
  }
  return file.substr(end + 1);
}

}  // namespace

bool is_recording(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, signature.size()> start{};
  return file && pread(file.get(), start.data(), start.size(), 0) == std::ssize(start) &&
         std::string_view(start.data(), start.size()) == signature;
}

struct EventWriter::State {
  std::string name;
  Descriptor file;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> packer{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::vector<char> packed = std::vector<char>(ZSTD_CStreamOutSize());
  std::size_t written = 0;

  void pack(std::string_view bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (bool done = false; !done;) {
      ZSTD_outBuffer output{packed.data(), packed.size(), 0};
      const auto left = ZSTD_compressStream2(packer.get(), &output, &input, directive);
      if (ZSTD_isError(left) != 0) fail("Can't write {}: {}", name, ZSTD_getErrorName(left));
      write_all(file.get(), {packed.data(), output.pos}, name);
      done = directive == ZSTD_e_continue ? input.pos == input.size : left == 0;
    }
  }
};

EventWriter::EventWriter(const Path& path) : state_(std::make_unique<State>()) {
  struct stat status{};
  const bool is_file = stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  if (is_file && status.st_size > 0 && !is_recording(path)) {
    fail("{} exists and is not a recording, so it is left alone. Give --record another name.", path.string());
  }
  state_->name = path.string();
  state_->file = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!state_->file) fail_with_errno("Can't write " + path.string());
  if (is_file) fchmod(state_->file.get(), S_IRUSR | S_IWUSR);
  ZSTD_CCtx_setParameter(state_->packer.get(), ZSTD_c_compressionLevel, compression_level);
  ZSTD_CCtx_setParameter(state_->packer.get(), ZSTD_c_windowLog, window_bits);
  ZSTD_CCtx_setParameter(state_->packer.get(), ZSTD_c_checksumFlag, 1);
  write_all(state_->file.get(), fmt::format("{}{}\n", signature, format_version), state_->name);
}

EventWriter::~EventWriter() = default;

void EventWriter::write(std::string_view type, std::initializer_list<std::string_view> fields) {
  std::string event(type);
  for (const auto field : fields) event += fmt::format(" {}", field.size());
  event += '\n';
  for (const auto field : fields) (event += field) += '\n';
  if (event.size() > max_unpacked_size - state_->written) {
    flush();
    fail("{} has reached the limit of {} unpacked", state_->name, byte_size(max_unpacked_size));
  }
  state_->written += event.size();
  state_->pack(event, ZSTD_e_continue);
}

void EventWriter::flush() { state_->pack({}, ZSTD_e_flush); }

void EventWriter::finish() { state_->pack({}, ZSTD_e_end); }

UnpackedEvents unpack_events(std::string_view file, std::size_t limit) {
  const auto packed = take_signature(file);
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> unpacker(ZSTD_createDCtx(), ZSTD_freeDCtx);
  UnpackedEvents events;
  std::vector<char> buffer(ZSTD_DStreamOutSize());
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  for (bool more = true; more;) {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    const auto left = ZSTD_decompressStream(unpacker.get(), &output, &input);
    if (ZSTD_isError(left) != 0) refuse_damaged(ZSTD_getErrorName(left));
    if (output.pos > limit - events.bytes.size())
      fail("This recording unpacks to more than the limit of {}.", byte_size(limit));
    events.bytes.append(buffer.data(), output.pos);
    events.complete = left == 0;
    more = !events.complete && (input.pos < input.size || output.pos == output.size);
  }
  return events;
}

void visit_events(std::string_view bytes, const EventVisitor& visit) {
  std::vector<std::string_view> fields;
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    auto heading = bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    const auto type = take_word(heading);
    for (fields.clear(); !heading.empty();) {
      const auto size = parse_unsigned(take_word(heading));
      if (!size || fields.size() == most_fields) refuse_damaged("an event's heading is malformed");
      if (*size >= bytes.size()) return;
      if (bytes[*size] != '\n') refuse_damaged("a field has the wrong length");
      fields.push_back(bytes.substr(0, *size));
      bytes.remove_prefix(*size + 1);
    }
    visit(type, fields);
  }
}

}  // namespace warpsight::recording
