// The records inside the compressed records of `perf record -z`.
//
// All compressed records of a file are one zstd stream, flushed but never ended, and an inner
// record may straddle two outer ones. So it can only be decoded from the start, by one thread at a
// time.

#ifndef FDO_PERF_COMPRESSED_STREAM_H_
#define FDO_PERF_COMPRESSED_STREAM_H_

#include <bit>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/mapped_file.h"

struct ZSTD_DCtx_s;

namespace fdo {

// Whole inner records.
struct InflatedRecords {
  std::unique_ptr<char[]> storage;
  std::string_view records;
  uint64_t position = 0;  // The number of bytes that came before.
};

class CompressedStream {
 public:
  // `records` are the whole outer records of `file`, of any type.
  CompressedStream(const MappedFile& file, std::string_view records, std::endian order);

  // Nothing at the end.
  std::optional<InflatedRecords> Next();

  size_t outer_bytes_left() const { return outer_.size(); }
  bool ends_inside_a_record() const { return !partial_record_.empty(); }

 private:
  bool TakeNextPayload();
  size_t Inflate(char* buffer, size_t filled);

  const MappedFile& file_;
  std::string_view outer_;
  const char* released_until_;
  std::endian order_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> decoder_;
  std::string_view payload_;
  std::string partial_record_;
  uint64_t position_ = 0;
};

}  // namespace fdo

#endif  // FDO_PERF_COMPRESSED_STREAM_H_
