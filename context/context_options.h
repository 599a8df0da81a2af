#ifndef FDO_CONTEXT_CONTEXT_OPTIONS_H_
#define FDO_CONTEXT_CONTEXT_OPTIONS_H_

#include <optional>

#include "context/pre_inliner.h"
#include "model/summary.h"

namespace fdo {

struct ContextOptions {
  size_t longest_recursion = kUnlimited;
  size_t longest_tail_calls = kUnlimited;
  size_t callers = kUnlimited;  // Inlined ones included.
  size_t unwound_callers = kUnlimited;
  bool pre_inline = true;
  bool sizes_from_code = true;
  PreInlinerOptions pre_inliner;
  bool merge_cold = false;
  size_t cold_callers = 0;
  bool nest = true;
};

// A count that is given replaces the one that its cutoff leads to.
struct ThresholdOptions {
  uint32_t hot_cutoff = kHotCutoff;
  uint32_t cold_cutoff = kColdCutoff;
  std::optional<Count> hot_count;
  std::optional<Count> cold_count;

  Count Hot(const ProfileSummary& summary) const {
    return hot_count.value_or(summary.Threshold(hot_cutoff).min_count);
  }
  Count Cold(const ProfileSummary& summary) const {
    return cold_count.value_or(summary.Threshold(cold_cutoff).min_count);
  }
};

}  // namespace fdo

#endif  // FDO_CONTEXT_CONTEXT_OPTIONS_H_
