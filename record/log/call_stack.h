// A thread's callers, kept up to date from its taken branches.

#ifndef FDO_RECORD_LOG_CALL_STACK_H_
#define FDO_RECORD_LOG_CALL_STACK_H_

#include <algorithm>
#include <vector>

#include "record/log/taken_branch.h"

namespace fdo {

class CallStack {
 public:
  static constexpr size_t kDeepestChain = 126;  // With the leaf, as deep as in perf.

  struct Frame {
    RuntimeAddress slot;  // Where the return address lies.
    RuntimeAddress return_address;
  };

  CallStack() = default;
  explicit CallStack(std::vector<Frame> outermost_first) : frames_(std::move(outermost_first)) {}

  // Frames end when the stack pointer passes them, which covers longjmp and exceptions too.
  void Follow(const TakenBranch& branch) {
    const bool call = branch.kind == BranchKind::kCall;
    const RuntimeAddress lowest_live = branch.stack_pointer + (call ? 8 : 0);
    while (!frames_.empty() && frames_.back().slot < lowest_live) frames_.pop_back();
    if (call) frames_.push_back({branch.stack_pointer, branch.from + branch.size});
  }

  // Innermost first.
  std::vector<RuntimeAddress> ReturnAddresses() const {
    std::vector<RuntimeAddress> chain;
    for (size_t i = frames_.size(); i > 0 && chain.size() < kDeepestChain; --i) {
      chain.push_back(frames_[i - 1].return_address);
    }
    return chain;
  }

 private:
  std::vector<Frame> frames_;
};

}  // namespace fdo

#endif  // FDO_RECORD_LOG_CALL_STACK_H_
