// Cuts a thread's whole run into branch stacks that count every branch and range once.
//
// A range lies between two entries, so stacks that merely follow each other lose the range at each
// seam, and stacks that overlap count a branch twice. We bridge a seam as hardware shows an
// interrupt, with an entry that has one end in the kernel: it bounds a range and is no branch.

#ifndef FDO_RECORD_EXACT_STACK_CHAIN_H_
#define FDO_RECORD_EXACT_STACK_CHAIN_H_

#include <vector>

#include "record/log/branch_log.h"
#include "record/log/call_stack.h"

namespace fdo {

class StackChain {
 public:
  StackChain(BranchLog& log, ThreadId thread) : log_(log), thread_(thread) {}

  void Add(const TakenBranch& branch);
  void Add(const RawValue& value) { values_.push_back(value); }

  // Writes what is held back. Needed before the mappings change, and at the end.
  void Flush();

  // Goes on at `address` with no branch leading there, as in a new thread or after an exec.
  void StartAt(RuntimeAddress address, CallStack callers = {});

  void EnterSignalHandler(RuntimeAddress handler);
  void LeaveSignalHandler();

 private:
  struct Position {
    RuntimeAddress range_start = 0;
    CallStack callers;
  };

  BranchLog& log_;
  ThreadId thread_;
  std::vector<RawBranch> stack_;
  std::vector<RawValue> values_;
  TakenBranch newest_{};
  Position position_;
  std::vector<Position> interrupted_;
};

}  // namespace fdo

#endif  // FDO_RECORD_EXACT_STACK_CHAIN_H_
