#include "symbolize/inflater.h"

#include <zstd.h>

#include <cstdint>
#include <new>

#include "config.h"

#ifdef FDO_USES_ISAL
#include <isa-l/igzip_lib.h>
#else
#include <zlib.h>
#endif

namespace fdo {
namespace {

// ISA-L takes half of zlib's time, but Debian has no archive of it for the static tools.
class ZlibInflater final : public Inflater {
 public:
  ZlibInflater(const ZlibInflater&) = delete;
  ZlibInflater& operator=(const ZlibInflater&) = delete;

  Progress Run(std::string_view in, std::span<char> out) override {
    stream_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data());
    stream_.avail_out = out.size();
    Progress progress = Inflate();
    progress.read = in.size() - stream_.avail_in;
    progress.written = out.size() - stream_.avail_out;
    return progress;
  }

#ifdef FDO_USES_ISAL
  ZlibInflater() {
    isal_inflate_init(&stream_);
    stream_.crc_flag = ISAL_ZLIB;
  }

 private:
  Progress Inflate() {
    const bool failed = isal_inflate(&stream_) != ISAL_DECOMP_OK;
    return {.ended = stream_.block_state == ISAL_BLOCK_FINISH, .failed = failed};
  }

  inflate_state stream_{};
#else
  ZlibInflater() {
    if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
  }
  ~ZlibInflater() override { inflateEnd(&stream_); }

 private:
  Progress Inflate() {
    const int status = inflate(&stream_, Z_NO_FLUSH);
    return {.ended = status == Z_STREAM_END, .failed = status != Z_OK && status != Z_STREAM_END};
  }

  z_stream stream_{};
#endif
};

class ZstdInflater final : public Inflater {
 public:
  ZstdInflater() {
    if (!decoder_) throw std::bad_alloc();
  }

  Progress Run(std::string_view in, std::span<char> out) override {
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(decoder_.get(), &output, &input);
    return {input.pos, output.pos, status == 0, ZSTD_isError(status) != 0};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decoder_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::unique_ptr<Inflater> Inflater::ForZlib() { return std::make_unique<ZlibInflater>(); }
std::unique_ptr<Inflater> Inflater::ForZstd() { return std::make_unique<ZstdInflater>(); }

}  // namespace fdo
