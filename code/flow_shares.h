// Flow that follows from the share of each block's runs that takes each of its edges. The flow
// solver goes the other way, from measured counts.

#ifndef FDO_CODE_FLOW_SHARES_H_
#define FDO_CODE_FLOW_SHARES_H_

#include <vector>

#include "code/flow_solver.h"

namespace fdo {

// How often each edge is taken for one run of node 0. `shares` is parallel to the edges. It is
// exact for any graph; a loop that nothing leaves makes a million rounds.
std::vector<double> FlowFromShares(const FlowNetwork& network, const std::vector<double>& shares);

// The largest share of its source's runs that each edge can take without changing how often a loop
// repeats. That is 1 unless it leaves a loop, which cannot happen more often than the loop is
// entered.
std::vector<double> LargestShares(const FlowNetwork& network, const FlowCounts<Count>& flow);

}  // namespace fdo

#endif  // FDO_CODE_FLOW_SHARES_H_
