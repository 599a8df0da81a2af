#include "context/density.h"

#include <algorithm>
#include <vector>

#include "model/walk.h"

namespace fdo {

double ProfileDensity(const SourceProfile& profile, uint32_t cutoff) {
  std::vector<std::pair<double, double>> functions;  // Density and count.
  double total = 0;
  for (const auto& [context, function] : profile.functions) {
    double count = 0;
    double locations = 0;
    ForEachInstance(context.function, function, [&](const std::string&, const auto& instance) {
      count += static_cast<double>(SelfCount(instance));
      locations += static_cast<double>(instance.body.size());
    });
    if (count > 0) functions.emplace_back(count / locations, count);
    total += count;
  }
  std::ranges::sort(functions, std::greater());
  double missing = total * cutoff / 1e6;
  double least = 0;
  for (const auto& [density, count] : functions) {
    if (missing <= 0) break;
    missing -= count;
    least = density;
  }
  return least;
}

}  // namespace fdo
