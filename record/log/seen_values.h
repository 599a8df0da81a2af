// The values that the emulator sees, and which of them a recording gets.

#ifndef FDO_RECORD_LOG_SEEN_VALUES_H_
#define FDO_RECORD_LOG_SEEN_VALUES_H_

#include <span>
#include <vector>

#include "perf/perf_data_writer.h"

namespace fdo {

struct SeenValue {
  RawValue raw;
  // For what may be a size: where the call found its callee's address.
  RuntimeAddress slot = 0;
  uint32_t next_branch = 0;  // The index of the first branch that was taken after it.
};

// Where the code in `mapping` keeps the addresses of memcpy and its like, as distances from the
// mapping's start. None for a static program, or if the file is out of reach.
std::vector<uint64_t> FindSizeSlots(pid_t tid, const PerfDataWriter::Mapping& mapping);

// Any other function's argument may be the program's data, which must stay out of the recording.
// `size_slots` is sorted.
bool MayBeRecorded(const SeenValue& value, std::span<const RuntimeAddress> size_slots);

// Counts each distinct value once, and keeps as many as fit a sample.
void CountRepeats(std::vector<RawValue>& values);

}  // namespace fdo

#endif  // FDO_RECORD_LOG_SEEN_VALUES_H_
