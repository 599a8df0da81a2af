// Raw samples to clean ones: drops what the hardware got wrong and translates the addresses.

#ifndef FDO_PERF_SAMPLE_TRANSLATOR_H_
#define FDO_PERF_SAMPLE_TRANSLATOR_H_

#include <span>
#include <vector>

#include "perf/address_spaces.h"
#include "perf/recording.h"
#include "perf/stack_vectors.h"
#include "samples/sample.h"

namespace fdo {

// Each worker has its own. Results last until the next call for the same thing.
class SampleTranslator {
 public:
  explicit SampleTranslator(const AddressSpaces& spaces) : spaces_(spaces) {}

  // Selects the sample's process and moment. False if none of the binaries was mapped then.
  bool Enter(const RawSample& sample) {
    if (sample.pid != pid_ || !process_.Holds(sample.time) || !kernel_.Holds(sample.time)) {
      SwitchTo(sample);
    }
    return largest_.size != 0 && !sample.in_guest;
  }

  CodeOffset Translate(RuntimeAddress address) const;
  std::span<const Branch> TranslateBranches(const RawSample& sample);
  std::span<const CodeOffset> TranslateCallChain(const RawSample& sample);
  std::span<const SampledValue> TranslateValues(const RawSample& sample);

  // Translates and counts in one loop. Returns whether any branch touched a binary.
  bool CountBranches(const RawSample& sample, Count weight, TraceCounts& traces) const;

 private:
  void SwitchTo(const RawSample& sample);

  template <class Visit>
  void ForEachBranch(const RawSample& sample, Visit visit) const;

  const AddressSpaces& spaces_;
  uint32_t pid_ = 0;
  AddressSpaces::Period process_;
  AddressSpaces::Period kernel_;
  CodeWindow largest_;
  bool has_other_windows_ = false;
  std::vector<Branch> branches_;
  std::vector<CodeOffset> call_chain_;
  std::vector<SampledValue> values_;
};

}  // namespace fdo

#endif  // FDO_PERF_SAMPLE_TRANSLATOR_H_
