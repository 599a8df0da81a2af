// The counting pass over one recording.

#ifndef FDO_PERF_RECORDING_COUNTER_H_
#define FDO_PERF_RECORDING_COUNTER_H_

#include <vector>

#include "base/diagnostics.h"
#include "perf/binary_match.h"
#include "perf/recording.h"
#include "samples/operation_counts.h"
#include "samples/read_options.h"
#include "samples/sample.h"
#include "samples/sample_tally.h"
#include "samples/weighted_sum.h"

namespace fdo {

struct CountedRecording {
  std::vector<SampleCounts> counts;  // For each binary, with both hits and branches.
  SampleTally tally;
  std::string event;
  SampleWeights weights = {};                    // Operations weigh as hits do.
  std::vector<OperationCounts> operations = {};  // For each binary, from Arm SPE alone.
};

class CountingPass;

// Chooses the event, finds the binaries and counts. Its arguments must outlive it.
class RecordingCounter {
 public:
  RecordingCounter(const CodeSpace& code, const ReadOptions& options,
                   const CounterFactory& make_counter, Diagnostics& diagnostics);
  ~RecordingCounter();

  // A SamplePreview. Count keeps what it counted only if the whole index bears `beginning` out.
  Recording::Visitor Preview(const RecordingIndex& beginning);

  // Fails if the recording is of another build.
  CountedRecording Count(const Recording& recording);

 private:
  const CodeSpace& code_;
  const ReadOptions& options_;
  const CounterFactory& make_counter_;
  Diagnostics& diagnostics_;
  std::unique_ptr<CountingPass> early_;
};

// For a recording that gave no counts: what it sampled instead, and what to do.
std::string ExplainNoSamples(const Recording& recording, const CodeSpace& code,
                             const ReadOptions& options);

}  // namespace fdo

#endif  // FDO_PERF_RECORDING_COUNTER_H_
