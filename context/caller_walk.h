// Follows the unwinder's contexts, which are addresses, into the tree of source functions.

#ifndef FDO_CONTEXT_CALLER_WALK_H_
#define FDO_CONTEXT_CALLER_WALK_H_

#include <functional>
#include <optional>
#include <vector>

#include "context/context_profile.h"
#include "context/tail_calls.h"
#include "samples/context_tree.h"

namespace fdo {

// The contexts of one binary's counts.
struct UnwoundContexts {
  const ContextTree& tree;
  size_t longest_tail_calls;  // 0 restores no frames.
};

class CallerWalk {
 public:
  // Goes from `place` through the inlined functions that hold the instruction at `call`. Nothing if
  // the source has no name for that call.
  using Step = std::function<std::optional<CallPlace>(CallPlace place, ElfAddress call)>;

  CallerWalk(const UnwoundContexts& contexts, const SampleCounts& samples, const SampledCode& code,
             ContextProfile& profile, Step step)
      : tree_(contexts.tree),
        code_(code),
        tail_calls_(samples, code, contexts.longest_tail_calls),
        no_caller_(profile.no_caller()),
        step_(std::move(step)),
        places_(tree_.size()) {}

  // Where `function` was called from when it ran in `context`. The compiler could not follow a
  // context through a call that has no name, so the context starts again after one.
  CallPlace CallerOf(const SampledFunction& function, ContextId context) {
    if (context == kRootContext) return no_caller_;
    const ElfAddress call = tree_.call(context);
    if (CallsOwnPart(function, call)) return CallerOf(function, tree_.parent(context));
    std::optional<CallPlace>& known = places_[context];
    if (!known) {
      const SampledFunction* caller = code_.Find(call);
      known =
          caller == nullptr ? no_caller_ : After(CallerOf(*caller, tree_.parent(context)), call);
    }
    CallPlace place = *known;
    for (const ElfAddress jump : tail_calls_.Between(call, function)) place = After(place, jump);
    return place;
  }

 private:
  // The optimiser may move cold blocks to a function of their own. The source has no such call.
  static bool CallsOwnPart(const SampledFunction& function, ElfAddress call) {
    if (function.function.ranges.size() == 1) return false;
    const std::optional<size_t> index = function.InstructionAt(call);
    if (!index) return false;
    const ElfAddress target = function.instructions[*index].target;
    return target != function.function.entry && function.function.Contains(target);
  }

  CallPlace After(CallPlace place, ElfAddress call) const {
    return step_(place, call).value_or(no_caller_);
  }

  const ContextTree& tree_;
  const SampledCode& code_;
  TailCalls tail_calls_;
  CallPlace no_caller_;
  Step step_;
  std::vector<std::optional<CallPlace>> places_;
};

}  // namespace fdo

#endif  // FDO_CONTEXT_CALLER_WALK_H_
