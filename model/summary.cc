#include "model/summary.h"

#include <algorithm>

#include "model/merge.h"

namespace fdo {
namespace {

void AddCounts(ProfileSummary& summary, const FunctionProfile& function) {
  for (const auto& [location, counts] : function.body) {
    AddTo(summary.total, counts.count);
    summary.max_count = std::max(summary.max_count, counts.count);
    ++summary.locations;
    ++summary.locations_by_count[counts.count];
  }
  for (const auto& [call, callee] : function.inlinees) {
    if ((callee.attributes & kDuplicatedIntoBase) == 0) AddCounts(summary, callee);
  }
}

}  // namespace

CountThreshold ProfileSummary::Threshold(uint32_t cutoff) const {
  const auto wanted = static_cast<Count>(static_cast<__uint128_t>(total) * cutoff / 1000000);
  CountThreshold threshold;
  Count sum = 0;
  for (const auto& [count, frequency] : locations_by_count) {
    if (sum >= wanted) break;
    AddTo(sum, SaturatingMultiply(count, frequency));
    threshold.min_count = count;
    threshold.locations += frequency;
  }
  return threshold;
}

ProfileSummary Summarize(const SourceProfile& profile) {
  if (profile.traits.context_sensitive) return Summarize(WithoutContexts(profile));
  ProfileSummary summary;
  summary.functions = profile.functions.size();
  for (const auto& [context, function] : profile.functions) {
    summary.max_head = std::max(summary.max_head, function.head);
    AddCounts(summary, function);
  }
  return summary;
}

}  // namespace fdo
