// The indexing pass over a stream of records: it reads headers only, and keeps what is no sample.
//
// Records are chained by their sizes, which would make this serial. So each worker guesses where
// the first record of its block starts. A guess stands only if the block before ends exactly
// there; otherwise the block is scanned again. The result never depends on the guesses.

#ifndef FDO_PERF_RECORD_SCAN_H_
#define FDO_PERF_RECORD_SCAN_H_

#include <atomic>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/mapped_file.h"
#include "perf/perf_records.h"

namespace fdo {

struct ScannedBlock {
  struct KeptRecord {
    uint32_t type;
    uint16_t misc;
    uint32_t body_size;
    uint64_t offset;  // From the start of the block.
  };

  std::string_view records;  // Whole ones only.
  std::vector<uint64_t> samples_by_event;
  uint64_t samples = 0;
  bool has_compressed_records = false;
  std::vector<KeptRecord> kept;
  std::string kept_bodies;  // Copied, so that the file's pages can be released.

  void ForEachKept(const std::function<void(const Record&, uint64_t offset)>& visit) const;
  bool StartsProcesses() const;
};

// A preview goes by the records that start this early.
inline constexpr size_t kPreviewedBeginning = 1 << 20;

// The samples of a stream, visited while it is scanned.
struct EarlyVisit {
  Recording::Visitor visit;
  // Set if a guess was wrong, or if processes start later on, which a preview cannot foresee.
  std::atomic<bool> abandoned = false;
};

// Scans the records of `bytes` that start before `limit`, as far as they are whole.
ScannedBlock ScanBlock(std::string_view bytes, size_t limit, const RecordParser& parser,
                       const Recording::Visitor& visit = nullptr, int worker = 0);

// Scans all of `records`, a part of `file`, up to its end or the first broken record.
std::vector<ScannedBlock> ScanStream(const MappedFile& file, std::string_view records,
                                     const RecordParser& parser, int jobs, Diagnostics& diagnostics,
                                     EarlyVisit* early = nullptr);

// Releases a block that a worker is done with. Reading it also mapped the edges of its neighbours,
// which their workers may have released already, so this sweeps some way behind it too.
void ReleaseBlock(const MappedFile& file, std::string_view block, int jobs);

}  // namespace fdo

#endif  // FDO_PERF_RECORD_SCAN_H_
