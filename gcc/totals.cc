#include "gcc/totals.h"

#include <algorithm>

#include "base/error.h"
#include "model/walk.h"

namespace fdo {

double SumOfTotals(const SourceProfile& profile) {
  double sum = 0;
  for (const auto& [context, function] : profile.functions)
    sum += static_cast<double>(function.total);
  return sum;
}

void DropRareFunctions(double least_total, SourceProfile& profile) {
  std::erase_if(profile.functions, [&](const auto& entry) {
    return static_cast<double>(entry.second.total) <= least_total;
  });
  if (!profile.functions.empty()) return;
  Fail("--sample_threshold_frac leaves no function in the profile; lower it");
}

void RaiseHead(const GccDialect& dialect, FunctionProfile& function) {
  constexpr Count kIterationsOfLongLoop = 1000;
  constexpr Count kHeadWithRoom = 100;
  function.head = std::max<Count>(function.head, 1);
  if (!dialect.scales_body_to_head || function.head >= kHeadWithRoom) return;
  ForEachInstance({}, function, [&](const std::string&, const FunctionProfile& instance) {
    for (const auto& [location, counts] : instance.body) {
      function.head =
          std::max(function.head, std::min(counts.count / kIterationsOfLongLoop, kHeadWithRoom));
    }
  });
}

}  // namespace fdo
