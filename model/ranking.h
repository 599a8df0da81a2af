// Which functions are hot. Text, JSON and the page all take their figures and their order from
// here.
//
// A function's *self* is its own code, wherever that was inlined. Its *total* adds what is inlined
// in it and, in a profile with calling contexts, what it calls. Shares are of the sum of all
// selves.

#ifndef FDO_MODEL_RANKING_H_
#define FDO_MODEL_RANKING_H_

#include <vector>

#include "model/overlap.h"

namespace fdo {

struct RankedFunction {
  Name name = {};
  Count self = 0;
  Count total = 0;
  Count entries = 0;
  double self_share = 0;
  double total_share = 0;
};

// The part of a profile's total that is not its inlinees'.
Count OwnTotal(const FunctionProfile& function);

// Every function that has a profile, is inlined or is in a calling context; the largest self first.
std::vector<RankedFunction> RankFunctions(const SourceProfile& profile);

// Each function's self share in both profiles; those that moved most first.
std::vector<FunctionShares> RankChanges(const Comparison& comparison);

}  // namespace fdo

#endif  // FDO_MODEL_RANKING_H_
