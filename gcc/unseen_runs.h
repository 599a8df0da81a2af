// What must have run although no sample saw it: the way into a long loop, and the call to the
// function that holds it.
//
// GCC takes a count of 0 on that way at its word. It scales an inlined function by the count of the
// call, and GCC 16 takes all that follows the call of a function with no profile to be dead.

#ifndef FDO_GCC_UNSEEN_RUNS_H_
#define FDO_GCC_UNSEEN_RUNS_H_

#include <unordered_set>

#include "code/execution_counts.h"
#include "code/flow_graph.h"
#include "model/source_profile.h"

namespace fdo {

// The entries of the functions that ran, but that no sample saw being called.
std::unordered_set<ElfAddress> FindUnseenEntries(const SampledCode& code,
                                                 const ExecutionCounts& counts);

// Gives a count of 1 to the shortest way to each block that ran or calls one of `unseen_entries`,
// and to the calls on it.
void AddUnseenRuns(const SampledFunction& function, const FlowGraph& graph,
                   const std::unordered_set<ElfAddress>& unseen_entries, FunctionCounts& counts);

// Gives each function that was called but has no profile one with only a head count.
void AddCalledFunctions(SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_GCC_UNSEEN_RUNS_H_
