#include "perf/compressed_stream.h"

#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "perf/perf_records.h"

namespace fdo {
namespace {

// Well above the largest record that the kernel writes, and small enough to stay in cache.
constexpr size_t kInflatedAtOnce = 512 << 10;
constexpr ptrdiff_t kReleaseStep = 4 << 20;

}  // namespace

CompressedStream::CompressedStream(const MappedFile& file, std::string_view records,
                                   std::endian order)
    : file_(file),
      outer_(records),
      released_until_(records.data()),
      order_(order),
      decoder_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

bool CompressedStream::TakeNextPayload() {
  while (const std::optional<Record> record = ParseRecord(outer_, order_)) {
    if (outer_.data() - released_until_ > kReleaseStep) {
      file_.Release({std::exchange(released_until_, outer_.data()), outer_.data()});
    }
    outer_.remove_prefix(record->size);
    if (record->type == Record::kCompressed) {
      payload_ = record->body;
      return true;
    }
    if (record->type == Record::kCompressedPadded) {
      ByteCursor cursor(record->body, file_.path(), order_);
      payload_ = cursor.Bytes(cursor.U64());
      return true;
    }
  }
  return false;
}

size_t CompressedStream::Inflate(char* buffer, size_t filled) {
  ZSTD_outBuffer output{buffer, kInflatedAtOnce, filled};
  while (output.pos < output.size) {
    const bool has_input = !payload_.empty() || TakeNextPayload();
    const size_t before = output.pos;
    ZSTD_inBuffer input{payload_.data(), payload_.size(), 0};
    const size_t result = ZSTD_decompressStream(decoder_.get(), &output, &input);
    if (ZSTD_isError(result) != 0) {
      Fail(file_.path(), ": cannot decompress its records: ", ZSTD_getErrorName(result),
           "; the file is damaged, so copy or record it again");
    }
    payload_.remove_prefix(input.pos);
    if (!has_input && output.pos == before) break;
  }
  return output.pos;
}

std::optional<InflatedRecords> CompressedStream::Next() {
  auto buffer = std::make_unique_for_overwrite<char[]>(kInflatedAtOnce);
  std::ranges::copy(partial_record_, buffer.get());
  const std::string_view inflated(buffer.get(), Inflate(buffer.get(), partial_record_.size()));
  std::string_view rest = inflated;
  while (const std::optional<Record> record = ParseRecord(rest, order_))
    rest.remove_prefix(record->size);
  if (rest.size() == kInflatedAtOnce) {
    Fail(file_.path(),
         ": a compressed record has an impossible size; the file is damaged, so copy "
         "or record it again");
  }
  partial_record_ = rest;
  const std::string_view records = inflated.substr(0, inflated.size() - rest.size());
  if (records.empty()) return std::nullopt;
  position_ += records.size();
  return InflatedRecords{std::move(buffer), records, position_ - records.size()};
}

}  // namespace fdo
