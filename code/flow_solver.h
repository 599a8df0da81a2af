// The flow solver: counts for the nodes and edges of any graph that agree both with noisy or
// missing measurements and with the rule that what flows into a node flows out of it.
//
// FitFlow gives fractions that nearly obey the rule. SolveFlow goes on to whole numbers that obey
// it exactly.

#ifndef FDO_CODE_FLOW_SOLVER_H_
#define FDO_CODE_FLOW_SOLVER_H_

#include <cstdint>
#include <vector>

#include "base/count.h"

namespace fdo {

struct Measurement {
  double count = 0;
  // How many observations it is the mean of. At 0, `count` is only where the search starts.
  double weight = 0;
};

struct FlowNetwork {
  struct Node {
    Measurement measured;
    // Flow may also come from, or go to, places that the graph does not show.
    bool is_source = false;
    bool is_sink = false;
  };
  struct Edge {
    uint32_t from = 0;
    uint32_t to = 0;
    Measurement measured;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;  // The fit is best if each comes after the edges that feed it.
};

// Parallel to the network's.
template <class Number>
struct FlowCounts {
  std::vector<Number> nodes;
  std::vector<Number> edges;
};

// A weighted least squares fit, by a fixed number of sweeps, so its time is linear. If the nodes
// were measured by the time spent in them, one far above its fit has a slow instruction, such as a
// load that misses the cache, and is believed less.
FlowCounts<double> FitFlow(const FlowNetwork& network, bool measures_time = false);

// A node's count equals the sum of its edges in, or for a source is at least that; likewise for its
// edges out and a sink. Counts stop at about 2^52.
FlowCounts<Count> SolveFlow(const FlowNetwork& network);

// The second half of SolveFlow, for counts that nearly balance already. It moves each surplus along
// the path whose measurements that disturbs least.
FlowCounts<Count> BalanceFlow(const FlowNetwork& network, const FlowCounts<double>& start);

}  // namespace fdo

#endif  // FDO_CODE_FLOW_SOLVER_H_
