// The fit of a profile to a GCC release, and its inverse.
//
// In memory a profile counts each execution once. The file for GCC 15 or older holds more: each
// inlined function again at the top level, instances for calls that GCC will inline, other names
// for constructors and local functions, small counts for some zeros, and stubs. A stub is an
// instance that is hot and says nothing else; it stands where the release decides on inlining by
// another name or key than it finds the counts under.

#ifndef FDO_GCC_FIT_H_
#define FDO_GCC_FIT_H_

#include <vector>

#include "gcc/dialect.h"
#include "model/source_profile.h"

namespace fdo {

// Adds what only the debug info knows about names.
void LearnNames(const GccDialect& dialect, const std::vector<const Declaration*>& declarations,
                GccFit& fit);

// The release that a profile is keyed for, or else the one near `likely` that its keys suit.
GccDialect DialectOf(GcovVersion version, const GccFit& fit, const SourceProfile& profile,
                     uint32_t likely = 11);

// Gives a profile the keys of release `to`, and `fit` that release. Counts are still there once.
void Rekey(const GccDialect& from, const GccDialect& to, int jobs, SourceProfile& profile,
           GccFit& fit);

// Drops the functions whose total in the file would be no more than `least`, and notes that limit.
// Fails if none is left.
void DropRareFunctions(Count least, SourceProfile& profile, GccFit& fit);

// What the release is to read.
SourceProfile Fit(const GccFit& fit, int jobs, const SourceProfile& profile);

// The inverse, for a file that does not keep what it was made from. It works out the fit from the
// counts, and leaves a profile alone that shows none. Made-up instances cannot be told from real
// ones, so they stay, and their counts leave the callee's own profile.
GccFit Unfit(GcovVersion version, SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_GCC_FIT_H_
