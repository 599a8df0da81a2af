// Turns raw samples into counts, on every worker, under one view of the address spaces.

#ifndef FDO_PERF_COUNTING_PASS_H_
#define FDO_PERF_COUNTING_PASS_H_

#include <memory>
#include <vector>

#include "perf/address_spaces.h"
#include "perf/event_choice.h"
#include "perf/sample_translator.h"
#include "samples/read_options.h"
#include "samples/sample_tally.h"
#include "samples/weighted_sum.h"

namespace fdo {

class CountingPass {
 public:
  CountingPass(const RecordingIndex& index, EventChoice choice, const BinaryMatches& matches,
               const CodeSpace& code, const ReadOptions& options,
               const CounterFactory& make_counter);
  CountingPass(const CountingPass&) = delete;
  CountingPass& operator=(const CountingPass&) = delete;

  const AddressSpaces& spaces() const { return spaces_; }
  bool needs_call_chains() const { return workers_[0].counter->needs_call_chains(); }

  // Whether the two would count every sample alike.
  bool AgreesWith(const CountingPass& other) const;

  Recording::Visitor visitor();

  // What a count stands for, going by the samples that were visited.
  SampleWeights Weights() const;

  // The counts for each binary. Adds what became of the samples to `tally`.
  std::vector<SampleCounts> Finish(SampleTally& tally);

 private:
  struct Totals {
    Count samples = 0;
    Count periods = 0;
    Count entries = 0;  // Of branch stacks.
    size_t deepest = 0;
  };
  struct alignas(64) Worker {
    SampleTranslator translator;
    std::unique_ptr<SampleCounter> counter;
    SampleTally tally;
    Totals totals = {};
  };

  void Visit(const RawSample& raw, Worker& worker) const;

  EventChoice choice_;
  AddressSpaces spaces_;
  const std::vector<uint32_t>& pids_;
  bool mappings_choose_process_;
  bool uses_branches_;
  std::vector<Worker> workers_;
};

}  // namespace fdo

#endif  // FDO_PERF_COUNTING_PASS_H_
