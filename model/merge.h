// Adding profiles. Every count is multiplied by a weight and clamps at kMaxCount, so addition is
// commutative and associative.

#ifndef FDO_MODEL_MERGE_H_
#define FDO_MODEL_MERGE_H_

#include "model/source_profile.h"

namespace fdo {

// Adds `from`, times `weight`, to `into`: totals, heads, bodies, call targets and inlinees.
// Attribute bits are united. Checksums are not compared; `into` keeps its own if it has one.
void AddFunction(FunctionProfile& into, const FunctionProfile& from, Count weight = 1);

// The same for a `from` that is no longer needed, and so need not be copied into an empty `into`.
void MoveOrAdd(FunctionProfile& into, FunctionProfile& from);

// The same without the inlinees, though the total that it adds covers them.
void AddOwnCounts(FunctionProfile& into, const FunctionProfile& from, Count weight = 1);

// Adds every function, and unites the symbol lists and modules. Leaves the traits of `into` alone.
void AddProfile(SourceProfile& into, const SourceProfile& from, Count weight = 1);

// The profile with each function's calling contexts added into one.
SourceProfile WithoutContexts(const SourceProfile& profile);

// Adds each function that has no file to its namesake that has one, if there is just one.
void JoinFunctionsWithoutFile(SourceProfile& profile);

// Forgets the files, and adds up the functions that then have one name.
void DropFiles(SourceProfile& profile);

// One entry for each function of the source, holding its own counts from every context and every
// inlined copy. Totals are the sums of these counts.
SourceProfile BySourceFunction(const SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_MODEL_MERGE_H_
