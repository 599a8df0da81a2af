// The counting pass over one recording.

#ifndef FDO_PERF_RECORDING_COUNTER_H_
#define FDO_PERF_RECORDING_COUNTER_H_

#include <vector>

#include "base/diagnostics.h"
#include "perf/binary_match.h"
#include "perf/recording.h"
#include "samples/read_options.h"
#include "samples/sample.h"
#include "samples/sample_tally.h"

namespace fdo {

struct CountedRecording {
  std::vector<SampleCounts> counts;  // For each binary, with both hits and branches.
  SampleTally tally;
  std::string event;
  bool weighted_by_period = false;
};

// Chooses the event, finds the binaries and counts. Fails if the recording is of another build.
CountedRecording CountRecording(const Recording& recording, const CodeSpace& code,
                                const ReadOptions& options, const CounterFactory& make_counter,
                                Diagnostics& diagnostics);

// For a recording that gave no counts: what it sampled instead, and what to do.
std::string ExplainNoSamples(const Recording& recording, const CodeSpace& code,
                             const ReadOptions& options);

}  // namespace fdo

#endif  // FDO_PERF_RECORDING_COUNTER_H_
