// The pre-inliner decides, for the whole program at once, which calls the compiler should inline.
// Only those keep a context. The others are added to their callee's base profile, which a compiler
// that sees one module at a time could not do.

#ifndef FDO_CONTEXT_PRE_INLINER_H_
#define FDO_CONTEXT_PRE_INLINER_H_

#include <cstdint>

#include "context/context_profile.h"
#include "context/inline_sizes.h"

namespace fdo {

struct PreInlinerOptions {
  bool replay = false;  // Inline just what the profiled build had inlined.
  // The largest callee: this for a cold call, rising by 100 times `hot_size` for the hottest.
  uint32_t cold_size = 0;
  uint32_t hot_size = 1500;
  uint32_t inlined_before_factor = 100;
  // A caller may grow to `growth` times its size, within these bounds.
  uint32_t growth = 12;
  uint32_t least_limit = 100;
  uint32_t greatest_limit = 50000;
};

struct CallHotness {
  Count cold = 0;     // At or below this, a call is cold.
  Count hottest = 0;  // From here up, all calls are alike.
};

// Without `sizes`, a function's size is its number of locations.
void PreInline(ContextProfile& profile, const InlineSizes* sizes, CallHotness hotness,
               const PreInlinerOptions& options);

}  // namespace fdo

#endif  // FDO_CONTEXT_PRE_INLINER_H_
