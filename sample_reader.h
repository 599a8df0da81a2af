// The first pass: recordings of any kind to counts for each binary. Needs no debug info.

#ifndef FDO_SAMPLE_READER_H_
#define FDO_SAMPLE_READER_H_

#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "samples/read_options.h"
#include "samples/sample_counts.h"
#include "symbolize/binary.h"

namespace fdo {

// Reads every recording once for all of `binaries`, and returns their counts in the same order.
// Fails, with the reason, unless some binary has samples. Notes what was read and dropped.
std::vector<SampleCounts> ReadSamples(std::span<const Binary> binaries, const ReadOptions& options,
                                      Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_SAMPLE_READER_H_
