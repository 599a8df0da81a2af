// How much of a profile the compiler applied, by its own account.

#ifndef FDO_OPTIMIZE_PROOF_H_
#define FDO_OPTIMIZE_PROOF_H_

#include <string>
#include <string_view>
#include <vector>

#include "optimize/remarks.h"

namespace fdo {

struct UnusedFunction {
  std::string name;
  double share = 0;  // Of all counts.
  std::string cause;
};

struct Proof {
  double applied = 0;                  // The share of all counts that the compiler used.
  double fitting = 0;                  // The share that fits the source as it is now.
  std::vector<UnusedFunction> unused;  // Hot functions that got no count, hottest first.

  // A compiler applies a stale profile to whatever is on its lines now, so both shares matter.
  // Some counts always go unused, such as those of a closing brace.
  bool is_applied() const { return applied >= 0.5 && fitting >= 0.75; }
  std::string_view verdict() const {
    if (is_applied()) return "applied";
    return applied >= 0.2 && fitting >= 0.4 ? "partly applied" : "not applied";
  }
};

// The binaries were built with `profile` and with debug info, and that build gave `remarks`.
Proof ProveUse(const std::string& profile, const std::vector<std::string>& binaries,
               const Remarks& remarks, int jobs);

// Whether it is a profile that fdo_cc fits to the source.
bool CarriesGraphs(const std::string& profile);

// For such a profile, by the records that fdo_cc has left in the binaries. `unused` also has source
// files, and those of `archives` that fdo_cc did not compile.
Proof ProveLaunchedUse(const std::string& profile, const std::vector<std::string>& binaries,
                       const std::vector<std::string>& archives = {});

}  // namespace fdo

#endif  // FDO_OPTIMIZE_PROOF_H_
