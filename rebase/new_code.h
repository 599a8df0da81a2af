// Counts for the lines, calls and functions that the profiled build did not have.
//
// A compiler takes code with no count, in a function that has a profile, never to run.

#ifndef FDO_REBASE_NEW_CODE_H_
#define FDO_REBASE_NEW_CODE_H_

#include <cstddef>

#include "model/source_profile.h"
#include "rebase/correspondence.h"
#include "rebase/count_mover.h"
#include "rebase/outliner.h"

namespace fdo {

// `profile` has been moved to `build` already. A new place takes its count from the flow around it.
// A new call takes the callee's old counts in proportion, or if there are none, follows the flow on
// into the callee. Returns how many locations got a count above zero.
size_t CountNewCode(const OutlinedBuild& build, const Correspondence& builds, const KeyRules& rules,
                    SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_REBASE_NEW_CODE_H_
