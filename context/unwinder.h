// The virtual unwinder: counts each range and branch in the context in which it ran.
//
// A sample's call chain is the stack after its newest branch. Going back in time through the
// branches, undoing a call pops a frame and undoing a return pushes one. A context holds the call
// instructions of the callers, and stops at the first frame that is outside the binary.

#ifndef FDO_CONTEXT_UNWINDER_H_
#define FDO_CONTEXT_UNWINDER_H_

#include <memory>
#include <mutex>
#include <optional>

#include "base/diagnostics.h"
#include "context/flow_map.h"
#include "samples/context_tree.h"
#include "samples/sample.h"

namespace fdo {

// What the counters of all workers and recordings share. It must outlive them.
class Unwinding {
 public:
  // The contexts of the counts go into `contexts`, which keeps `depth` calls of each.
  Unwinding(ContextTree& contexts, size_t longest_recursion, size_t depth)
      : contexts_(contexts), longest_recursion_(longest_recursion), depth_(depth) {}

  // Samples without both a call chain and branches are counted as a flat counter would.
  CounterFactory factory();

  bool found_contexts() const { return tally_.unwound > 0; }

  void Report(Diagnostics& diagnostics) const;

 private:
  class Counter;
  struct Tally {
    Count unwound = 0;
    Count frameless = 0;   // Left out.
    Count cut_chains = 0;  // Of those unwound.
    Count without_chain = 0;
  };

  FlowMap& flow(const CodeSpace& code);

  std::mutex mutex_;
  ContextTree& contexts_;
  size_t longest_recursion_;
  size_t depth_;
  std::optional<FlowMap> flow_;
  Tally tally_;
};

}  // namespace fdo

#endif  // FDO_CONTEXT_UNWINDER_H_
