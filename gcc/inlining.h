// Passes that make a profile hold up when GCC inlines differently than in the profiled build.
//
// GCC reads the profile after its early inliner, before it splits functions or does the rest of its
// inlining, whereas a recording shows the end result. An instance is one inlined copy of a function
// in the profile. Code that finds no count is taken never to run and is optimized for size.

#ifndef FDO_GCC_INLINING_H_
#define FDO_GCC_INLINING_H_

#include <string>
#include <unordered_set>

#include "model/source_profile.h"

namespace fdo {

// Gives each instance that lacks one the head count that the other passes need, and gives its call
// a count of its own in case the call stays. GCC shows a function inside itself where it has put
// the two halves of a split function together again, or has unrolled a recursion; those instances
// join their parents, unless the name is `ambiguous` and so may be that of an overload.
void CountInlinedCalls(const std::string& name, const std::unordered_set<Name>& ambiguous,
                       FunctionProfile& function);

// Gives the instances that ran and have no head count, as in a file, the likeliest one.
void EstimateEntries(FunctionProfile& function);

// GCC splits a function into a short header, which it inlines, and a part (f.part.0) for the rest.
// Shares out each part's counts among the copies of its header, by their calls to it.
void RejoinParts(SourceProfile& profile);

// Where a call has instances of several targets, or one beside a list of others, leaves either the
// hottest instance or the list.
void OutlineColderRivals(SourceProfile& profile);

// Adds the instances of each function, except the `ambiguous` ones, to its top-level profile. That
// serves the calls that GCC leaves, and tells it what to inline into the function beforehand.
void AddInstancesToTopLevel(const std::unordered_set<Name>& ambiguous, int jobs,
                            SourceProfile& profile);

// Whatever a top-level profile has inlined, GCC inlines into every copy of the function. Where a
// copy made a real call instead, it gets an instance in proportion to its calls.
void CompleteInstances(int jobs, SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_GCC_INLINING_H_
