#include "context/pre_inliner.h"

#include <algorithm>
#include <queue>
#include <tuple>
#include <unordered_map>

#include "context/call_order.h"
#include "model/summary.h"

namespace fdo {
namespace {

struct Candidate {
  ContextNode* node;
  Count calls;
  uint64_t size;
  size_t arrival;

  // Callees that cost nothing go first, then the most called, then the smallest.
  friend bool operator<(const Candidate& a, const Candidate& b) {
    return std::tuple(a.size == 0, a.calls, b.size, b.arrival) <
           std::tuple(b.size == 0, b.calls, a.size, a.arrival);
  }
};

class PreInliner {
 public:
  PreInliner(const InlineSizes* sizes, CallHotness hotness, const PreInlinerOptions& options)
      : sizes_(sizes), hotness_(hotness), options_(options) {}

  void InlineInto(const ContextNode& base) {
    uint64_t size = SizeOf(base);
    const uint64_t limit = std::max<uint64_t>(
        options_.least_limit,
        std::min<uint64_t>(options_.greatest_limit, SaturatingMultiply(size, options_.growth)));
    candidates_ = {};
    AddCallees(base);
    while (!candidates_.empty() && size < limit) {
      const Candidate best = candidates_.top();
      candidates_.pop();
      if (!IsWorthInlining(best)) continue;
      best.node->counts.attributes |= kShouldBeInlined;
      size += best.size;
      AddCallees(*best.node);
    }
  }

 private:
  uint64_t SizeOf(const ContextNode& node) const {
    return sizes_ != nullptr ? sizes_->SizeOf(node) : node.counts.body.size();
  }

  void AddCallees(const ContextNode& caller) {
    for (const auto& [call, callee] : caller.callees) {
      if (!callee->has_counts()) continue;
      candidates_.push({callee, callee->CallCount(), SizeOf(*callee), arrivals_++});
    }
  }

  bool IsWorthInlining(const Candidate& candidate) const {
    const bool was_inlined = (candidate.node->counts.attributes & kWasInlined) != 0;
    if (options_.replay) return was_inlined;
    if (candidate.calls <= hotness_.cold) return candidate.size < options_.cold_size;
    const double heat = candidate.calls >= hotness_.hottest
                            ? 1
                            : static_cast<double>(candidate.calls - hotness_.cold) /
                                  static_cast<double>(hotness_.hottest - hotness_.cold);
    const uint64_t too_large =
        static_cast<uint64_t>(options_.hot_size * heat * 100) + options_.cold_size + 1;
    return candidate.size <
           SaturatingMultiply(too_large, was_inlined ? options_.inlined_before_factor : 1);
  }

  const InlineSizes* sizes_;
  CallHotness hotness_;
  const PreInlinerOptions& options_;
  std::priority_queue<Candidate> candidates_;
  size_t arrivals_ = 0;
};

}  // namespace

void PreInline(ContextProfile& profile, const InlineSizes* sizes, CallHotness hotness,
               const PreInlinerOptions& options) {
  std::unordered_map<std::string_view, std::vector<ContextNode*>> nodes_of;
  for (ContextNode& node : profile.nodes()) {
    node.counts.attributes &= ~kShouldBeInlined;
    nodes_of[node.function].push_back(&node);
  }
  PreInliner inliner(sizes, hotness, options);
  for (const std::string_view function : TopDownOrder(profile, hotness.cold)) {
    for (ContextNode* node : nodes_of[function]) {
      const bool is_inlined = (node->counts.attributes & kShouldBeInlined) != 0;
      if (node->parent != nullptr && !is_inlined) profile.MergeIntoBase(*node);
    }
    const auto base = profile.root().callees.find({{}, function});
    if (base != profile.root().callees.end() && base->second->has_counts()) {
      inliner.InlineInto(*base->second);
    }
  }
}

}  // namespace fdo
