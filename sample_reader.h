// The first pass: recordings of any kind to counts for each binary. Needs no debug info.

#ifndef FDO_SAMPLE_READER_H_
#define FDO_SAMPLE_READER_H_

#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "perf/recording_counter.h"
#include "samples/code_space.h"
#include "samples/flat_counter.h"
#include "samples/read_options.h"
#include "samples/sample_counts.h"
#include "samples/text_samples.h"
#include "samples/weighted_sum.h"
#include "symbolize/binary.h"

namespace fdo {

// Adds up inputs one at a time, so memory follows the code that ran and not their number. Each
// weighs as the work that it recorded.
class SampleReader {
 public:
  SampleReader(std::span<const Binary> binaries, ReadOptions options, Diagnostics& diagnostics,
               CounterFactory make_counter = MakeFlatCounter);

  // Reads every recording of the options' paths.
  void ReadAll();

  // Reads one recording or text sample file.
  void Read(const std::string& path);

  // The counts for each binary. Where there are branches, the hits are those of the same samples.
  // Fails, with the reason, unless some binary has samples. Notes what was read and dropped.
  std::vector<SampleCounts> Finish();

  // The same for a sum that more may be added to: nothing is rounded, and `weights` says what the
  // counts stand for.
  std::vector<SampleCounts> Finish(SampleWeights& weights);

  const SampleSources& sources() const { return sources_; }

  // The names of the events that were used, without modifiers.
  const std::set<std::string>& events() const { return events_; }

  // How many samples the hits stand for. Text samples do not say.
  std::optional<Count> plain_samples() const {
    return text_files_ == 0 ? std::optional(tally_.with_hit) : std::nullopt;
  }

 private:
  CountedRecording CountText(const MappedFile& file, SampleSources& sources) const;
  bool IsRepeat(const std::string& path, const SampleSources& sources) const;
  void Add(const std::string& path, CountedRecording input);
  struct Sums {
    Weighted<SampleCounts> branches;
    Weighted<SampleCounts> hits;

    std::vector<SampleCounts> Join() &&;
  };
  Sums TakeSums();
  void AddSolvedOperations(Weighted<OperationCounts> operations);
  void WarnOfWeakInput(const Sums& sums, const Weighted<OperationCounts>& operations) const;

  CodeSpace code_;
  ReadOptions options_;
  Diagnostics& diagnostics_;
  CounterFactory make_counter_;

  WeightedSum<SampleCounts> branches_{code_.binaries().size()};  // With the ranges.
  WeightedSum<SampleCounts> hits_{code_.binaries().size()};
  WeightedSum<OperationCounts> operations_{code_.binaries().size()};  // Solved when all are in.
  SampleTally tally_;
  SampleSources sources_;
  size_t text_files_ = 0;
  std::string first_with_branches_;
  std::string first_without_branches_;
  std::set<std::string> events_;
  std::vector<std::string> without_samples_;
  std::string why_no_samples_;
};

// Reads every recording once for all of `binaries`. Each result has either branches or hits.
std::vector<SampleCounts> ReadSamples(std::span<const Binary> binaries, const ReadOptions& options,
                                      Diagnostics& diagnostics,
                                      const CounterFactory& make_counter = MakeFlatCounter);

}  // namespace fdo

#endif  // FDO_SAMPLE_READER_H_
