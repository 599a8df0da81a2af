// What a gcov profile holds only to suit one GCC release. It is taken out before the counts move,
// and put in afresh for the release that made the new build.

#ifndef FDO_REBASE_GCC_RELEASE_H_
#define FDO_REBASE_GCC_RELEASE_H_

#include "gcc/dialect.h"
#include "model/source_profile.h"
#include "rebase/count_mover.h"
#include "rebase/outline.h"

namespace fdo {

struct GccChange {
  GccDialect from;
  GccDialect to;
};

// `builder` made the old build. A profile can be converted for another release than that.
GccDialect DialectOfProfile(GcovVersion version, const SourceProfile& profile, Compiler builder);

KeyRules GccKeyRules(const GccChange& change);

// Removes the instances that only make GCC inline a call.
void RemoveStubs(const GccDialect& dialect, const OutlineIndex& build, SourceProfile& profile);

void FitToRelease(const GccChange& change, const OutlineIndex& build, int jobs,
                  SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_REBASE_GCC_RELEASE_H_
