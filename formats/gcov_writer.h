// Writes every version of GCC's sample profile format.

#ifndef FDO_FORMATS_GCOV_WRITER_H_
#define FDO_FORMATS_GCOV_WRITER_H_

#include <string>

#include "formats/gcov_format.h"
#include "model/source_profile.h"

namespace fdo {

struct GcovWriteOptions {
  bool from_plain_samples = false;
  // What the profile was made from, and how. The file keeps both where GCC does not look.
  const SourceProfile* unfitted = nullptr;
  const GccFit* fit = nullptr;
  int jobs = 1;
};

// Writes the names and keys as they are; gcc/dialect.h makes them what a release looks for.
// Fails on a profile with contexts, probes, hashed names or keys too wide for the format. Counts
// clamp at kMaxGcovCount, and whatever has no name is left out, since it would crash GCC. Only the
// legacy version gets the modules, and only version 3 the files and timestamps.
std::string SerializeGcov(const SourceProfile& profile, GcovVersion version,
                          const GcovWriteOptions& options = {});

}  // namespace fdo

#endif  // FDO_FORMATS_GCOV_WRITER_H_
