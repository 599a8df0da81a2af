// Passes that make a profile smaller, or cheaper to compile with. Each keeps the totals in step.

#ifndef FDO_MODEL_TRIM_H_
#define FDO_MODEL_TRIM_H_

#include <cstddef>
#include <functional>
#include <set>
#include <string>

#include "model/scale.h"
#include "model/source_profile.h"

namespace fdo {

// Turns inlinees that are more than `levels` deep into calls, and gives their counts to the
// callee's own profile.
void LimitInlineDepth(SourceProfile& profile, size_t levels);

// Does the same to every inlined copy of the `functions`.
void OutlineInstances(SourceProfile& profile, const std::set<Name>& functions);

// Keeps the `limit` hottest inlinees of each location.
void LimitInlineesPerLocation(SourceProfile& profile, size_t limit);

// Keeps the `limit` hottest call targets of each location.
void LimitCallTargets(SourceProfile& profile, size_t limit);

// Removes top-level profiles, and returns how many. Their names leave the symbol list, which would
// make them cold. Inlined copies and call targets stay.
size_t StripFunctions(SourceProfile& profile,
                      const std::function<bool(const std::string& name)>& matches);

// That share of the sum of the top-level totals.
Count ShareOfAll(double share, const SourceProfile& profile);

// Applies to the totals and heads too, and to all that is inlined.
void ScaleCounts(FunctionProfile& function, Scale scale);

}  // namespace fdo

#endif  // FDO_MODEL_TRIM_H_
