#include "record/exact/stack_chain.h"

#include "record/log/seen_values.h"

namespace fdo {
namespace {

constexpr RuntimeAddress kInKernel = 0xffffffff81000000;
constexpr size_t kUsualDepth = 32;
constexpr size_t kGreatestDepth = 1024;

}  // namespace

void StackChain::Add(const TakenBranch& branch) {
  if (log_.wants_call_chains() &&
      stack_.size() >= (EndsInsideFunction(newest_, branch) ? kUsualDepth : kGreatestDepth)) {
    Flush();
  }
  // Ending in the kernel keeps each branch beside the range that follows it, which BOLT wants.
  if (!log_.wants_call_chains() && stack_.size() >= kGreatestDepth - 1) {
    stack_.push_back({branch.from, kInKernel, 0});
    Flush();
  } else if (stack_.empty()) {
    stack_.push_back({kInKernel, position_.range_start, 0});
  }
  stack_.push_back({branch.from, branch.to, 0});
  position_.range_start = branch.to;
  newest_ = branch;
  if (log_.wants_call_chains()) position_.callers.Follow(branch);
}

void StackChain::Flush() {
  if (stack_.empty()) return;
  CountRepeats(values_);
  log_.AddStack(
      thread_, std::chrono::steady_clock::now(),
      {std::exchange(stack_, {}), position_.callers.ReturnAddresses(), std::exchange(values_, {})});
}

void StackChain::StartAt(RuntimeAddress address, CallStack callers) {
  Flush();
  position_ = {address, std::move(callers)};
}

void StackChain::EnterSignalHandler(RuntimeAddress handler) {
  // Handlers that leave by longjmp never return for their entry.
  constexpr size_t kDeepestNesting = 64;
  if (interrupted_.size() == kDeepestNesting) interrupted_.erase(interrupted_.begin());
  interrupted_.push_back(position_);
  StartAt(handler);
}

void StackChain::LeaveSignalHandler() {
  if (interrupted_.empty()) return;
  StartAt(interrupted_.back().range_start, std::move(interrupted_.back().callers));
  interrupted_.pop_back();
}

}  // namespace fdo
