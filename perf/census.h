// What a recording's samples hit, file by file. It needs no binary.

#ifndef FDO_PERF_CENSUS_H_
#define FDO_PERF_CENSUS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "perf/recording.h"

namespace fdo {

struct SampledFile {
  std::string path;  // "[unknown]" for samples outside every mapping.
  std::string build_id;
  uint64_t samples = 0;
};

struct Census {
  uint64_t readable_samples = 0;
  uint64_t samples_with_branches = 0;
  uint64_t branch_entries = 0;  // Before any filtering.
  uint64_t deepest_stack = 0;
  std::vector<SampledFile> files;  // Most sampled first.
};

// `jobs` is what the recording was opened with.
Census TakeCensus(const Recording& recording, int jobs);

}  // namespace fdo

#endif  // FDO_PERF_CENSUS_H_
