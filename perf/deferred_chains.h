// With `perf record --call-graph fp,defer`, a sample's call chain ends in a cookie. The user part
// of the chain follows under that cookie, in a record of its own, when the task leaves the kernel.

#ifndef FDO_PERF_DEFERRED_CHAINS_H_
#define FDO_PERF_DEFERRED_CHAINS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/byte_cursor.h"
#include "perf/recording.h"

namespace fdo {

class DeferredChains {
 public:
  // `record` is at the start of a deferred chain's body.
  void Add(ByteCursor record);

  // Call it after the last Add.
  void Freeze();

  bool empty() const { return by_cookie_.empty(); }

  // Replaces any cookie in the sample's chain by its frames, if they came. `scratch` backs those.
  void Complete(RawSample& sample, std::string& scratch) const;

 private:
  std::unordered_set<std::string> distinct_;  // Little-endian words.
  std::vector<std::pair<uint64_t, const std::string*>> by_cookie_;
};

}  // namespace fdo

#endif  // FDO_PERF_DEFERRED_CHAINS_H_
