// A sample that has been cleaned and translated, and the workers' counters that take it.

#ifndef FDO_SAMPLES_SAMPLE_H_
#define FDO_SAMPLES_SAMPLE_H_

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/count.h"
#include "samples/code_space.h"
#include "samples/sample_counts.h"

namespace fdo {

struct Branch {
  CodeOffset from;
  CodeOffset to;
  bool mispredicted;
};

struct SampledValue {
  CodeOffset at;
  ValueKind kind;
  uint32_t value;
  uint32_t count;
};

class TraceCounts;

// A stack that is still in the recording. Counting it from there saves a loop over its entries.
class UnreadBranches {
 public:
  // Returns whether any branch touched a binary.
  virtual bool AddTo(TraceCounts& traces, Count weight) const = 0;

 protected:
  ~UnreadBranches() = default;
};

struct Sample {
  CodeOffset ip = kOutside;
  Count ip_weight = 1;
  std::span<const Branch> branches;                 // Newest first. Empty unless they give ranges.
  const UnreadBranches* unread_branches = nullptr;  // For counters that take them.
  Count branch_weight = 1;
  std::span<const CodeOffset> call_chain;  // The leaf, then return addresses.
  uint64_t time = 0;
  std::span<const SampledValue> values = {};  // Inside the binaries. They weigh as the branches do.
};

// Each worker has its own.
class SampleCounter {
 public:
  virtual ~SampleCounter() = default;

  virtual bool needs_call_chains() const { return false; }

  // Whether a sample with no call chain may have unread branches in place of read ones.
  virtual bool takes_unread_branches() const { return false; }

  // Returns whether any of the sample's branches touched a binary.
  virtual bool Add(const Sample& sample) = 0;

  // The normalized counts for each binary.
  virtual std::vector<SampleCounts> Finish() = 0;
};

using CounterFactory = std::function<std::unique_ptr<SampleCounter>(const CodeSpace&)>;

}  // namespace fdo

#endif  // FDO_SAMPLES_SAMPLE_H_
