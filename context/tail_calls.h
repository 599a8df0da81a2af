// A tail call leaves no frame, so a call chain skips the function that made it. The sampled
// branches show which tail calls happen, and where only one series of them leads from a call to the
// next frame's function, that series is taken to be what ran.

#ifndef FDO_CONTEXT_TAIL_CALLS_H_
#define FDO_CONTEXT_TAIL_CALLS_H_

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "code/sampled_code.h"
#include "samples/sample_counts.h"

namespace fdo {

class TailCalls {
 public:
  // Looks for series of at most `longest` tail calls.
  TailCalls(const SampleCounts& samples, const SampledCode& code, size_t longest);

  // The jumps that led from `call` to `callee`, oldest first. Empty if it was called directly, or
  // if there is not exactly one way.
  const std::vector<ElfAddress>& Between(ElfAddress call, const SampledFunction& callee);

 private:
  struct Edge {
    ElfAddress from;
    const SampledFunction* source;  // Null for the call itself.
    const SampledFunction* target;

    friend auto operator<=>(const Edge&, const Edge&) = default;
  };

  std::vector<Edge> FindPath(ElfAddress call, const SampledFunction& callee,
                             const Edge* avoided) const;

  size_t longest_;
  std::map<ElfAddress, std::set<const SampledFunction*>> call_targets_;
  std::map<const SampledFunction*, std::set<Edge>> jumps_from_;
  std::set<const SampledFunction*> jump_targets_;
  std::map<std::pair<ElfAddress, const SampledFunction*>, std::vector<ElfAddress>> known_;
};

}  // namespace fdo

#endif  // FDO_CONTEXT_TAIL_CALLS_H_
