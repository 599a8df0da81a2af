// The bytes of machine code that each function took, alone and wherever it was inlined. An inlined
// copy is often much smaller, as its arguments are known.

#ifndef FDO_CONTEXT_INLINE_SIZES_H_
#define FDO_CONTEXT_INLINE_SIZES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "code/sampled_code.h"
#include "context/context_profile.h"
#include "model/counting_policy.h"
#include "symbolize/pseudo_probes.h"

namespace fdo {

class InlineSizes {
 public:
  // With `by_probe`, call sites are the indices of probes and not lines.
  void AddFunctions(std::span<const SampledFunction> functions, const CountingPolicy& policy,
                    bool by_probe);

  // Notes the inlined calls whose code was optimised away, which the debug info omits.
  void AddProbeScopes(const PseudoProbes& probes);

  // The size of the copy whose callers match the most of `node`'s, inlinees excluded. Failing
  // that, of another copy.
  uint64_t SizeOf(const ContextNode& node) const;

 private:
  // From a function outwards through the callers that it was inlined into.
  struct Copy {
    std::optional<uint64_t> size;  // If the last caller is a function of the binary.
    std::map<InlinedCall, Copy> callers;
  };

  Copy functions_;
};

}  // namespace fdo

#endif  // FDO_CONTEXT_INLINE_SIZES_H_
