#include "debugger/dump/unpack.hpp"

#include <lzma.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <span>
#include <string>

#include "base/error.hpp"
#include "base/tasks.hpp"

#define ZLIB_CONST
#include <zlib.h>

namespace warpsight::dump {
namespace {

constexpr std::size_t piece_size = std::size_t{128} << 10;
// `xz -9` needs 65 MiB and `zstd --long` 128 MiB.
constexpr int window_limit_bits = 30;

class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;
  // Removes from `input` what it uses, and returns how much of `output` it filled.
  virtual std::size_t step(std::string_view& input, bool input_ended, std::span<char> output) = 0;
  bool at_end() const { return at_end_; }

 protected:
  bool at_end_ = false;  // Of a stream. Another may follow.
};

class PlainDecoder : public Decoder {
 public:
  std::size_t step(std::string_view& input, bool /*input_ended*/, std::span<char> output) override {
    const auto size = input.copy(output.data(), output.size());
    input.remove_prefix(size);
    at_end_ = true;
    return size;
  }
};

class GzipDecoder : public Decoder {
 public:
  GzipDecoder() {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) fail("there is no memory to unpack it");
  }
  ~GzipDecoder() override { inflateEnd(&stream_); }

  std::size_t step(std::string_view& input, bool /*input_ended*/, std::span<char> output) override {
    if (at_end_) {
      // Tapes and block devices pad with zeros.
      input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
      if (input.empty()) return 0;
      inflateReset(&stream_);
    }
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = output.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      fail("its gzip data is damaged ({})", stream_.msg != nullptr ? stream_.msg : "no detail");
    }
    at_end_ = result == Z_STREAM_END;
    input.remove_prefix(input.size() - stream_.avail_in);
    return output.size() - stream_.avail_out;
  }

 private:
  z_stream stream_{};
};

class XzDecoder : public Decoder {
 public:
  XzDecoder() {
    if (lzma_stream_decoder(&stream_, std::uint64_t{1} << window_limit_bits, LZMA_CONCATENATED) != LZMA_OK) {
      fail("there is no memory to unpack it");
    }
  }
  ~XzDecoder() override { lzma_end(&stream_); }

  std::size_t step(std::string_view& input, bool input_ended, std::span<char> output) override {
    if (at_end_) return 0;
    stream_.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    stream_.avail_out = output.size();
    const auto result = lzma_code(&stream_, input_ended ? LZMA_FINISH : LZMA_RUN);
    if (result == LZMA_MEMLIMIT_ERROR) fail("its xz data needs over 1 GiB of memory. Unpack it with xz first");
    if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR) fail("its xz data is damaged");
    at_end_ = result == LZMA_STREAM_END;
    input.remove_prefix(input.size() - stream_.avail_in);
    return output.size() - stream_.avail_out;
  }

 private:
  lzma_stream stream_{};
};

class ZstdDecoder : public Decoder {
 public:
  ZstdDecoder() : context_(ZSTD_createDCtx()) {
    if (context_ == nullptr) fail("there is no memory to unpack it");
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, window_limit_bits);
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

  std::size_t step(std::string_view& input, bool /*input_ended*/, std::span<char> output) override {
    if (at_end_ && input.empty()) return 0;
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const auto result = ZSTD_decompressStream(context_, &to, &from);
    if (ZSTD_isError(result) != 0) fail("its zstd data can't be unpacked ({})", ZSTD_getErrorName(result));
    at_end_ = result == 0;
    input.remove_prefix(from.pos);
    return to.pos;
  }

 private:
  ZSTD_DCtx* context_;
};

std::unique_ptr<Decoder> decoder_for(Packing packing) {
  switch (packing) {
    case Packing::gzip: return std::make_unique<GzipDecoder>();
    case Packing::xz: return std::make_unique<XzDecoder>();
    case Packing::zstd: return std::make_unique<ZstdDecoder>();
    case Packing::none: break;
  }
  return std::make_unique<PlainDecoder>();
}

// Fills the buffer unless the stream ends first.
std::string_view read_piece(int descriptor, std::string& buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const auto got = ::read(descriptor, buffer.data() + filled, buffer.size() - filled);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail("it can't be read: {}", std::strerror(errno));
    filled += std::max<ssize_t>(got, 0);
  }
  return {buffer.data(), filled};
}

}  // namespace

Packing packing_of(std::string_view first_bytes) {
  if (first_bytes.starts_with("\x1f\x8b")) return Packing::gzip;
  if (first_bytes.starts_with("\3757zXZ")) return Packing::xz;
  // pzstd starts with a skippable frame.
  const bool skippable =
      first_bytes.size() >= 4 && (first_bytes[0] & 0xf0) == 0x50 && first_bytes.substr(1, 3) == "*M\x18";
  return skippable || first_bytes.starts_with("\x28\xb5\x2f\xfd") ? Packing::zstd : Packing::none;
}

void unpack(int descriptor, const std::function<bool(std::string_view)>& take) {
  std::string packed(piece_size, '\0');
  std::string unpacked(piece_size, '\0');
  auto input = read_piece(descriptor, packed);
  const auto decoder = decoder_for(packing_of(input));
  for (bool ended = input.size() < packed.size();;) {
    if (input.empty() && !ended) {
      input = read_piece(descriptor, packed);
      ended = input.size() < packed.size();
    }
    give_way();
    const auto before = input.size();
    const auto size = decoder->step(input, ended, unpacked);
    if (size > 0 && !take({unpacked.data(), size})) return;
    if (size == 0 && input.size() == before) break;
  }
  if (!decoder->at_end()) fail("the packed file is cut short. It may still be being written or copied");
}

}  // namespace warpsight::dump
