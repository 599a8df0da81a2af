// Block counts that agree both with noisy measurements and with the flow of control.

#ifndef FDO_CODE_FLOW_FIT_H_
#define FDO_CODE_FLOW_FIT_H_

#include <vector>

#include "code/flow_graph.h"

namespace fdo {

// `rates` has each block's hits per instruction. A block of few instructions says little, so it
// mostly follows from what flows in and out of it; that also fills the gaps between hits. This is a
// weighted least squares fit, solved by a fixed number of sweeps, so its time is linear.
std::vector<double> FitToFlow(const SampledFunction& function, const FlowGraph& graph,
                              const std::vector<double>& rates);

}  // namespace fdo

#endif  // FDO_CODE_FLOW_FIT_H_
