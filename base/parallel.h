// Parallel loops inside serial passes.

#ifndef FDO_BASE_PARALLEL_H_
#define FDO_BASE_PARALLEL_H_

#include <cstddef>
#include <functional>

namespace fdo {

// The number of CPUs that this process may run on.
int AvailableCpus();

// Calls `body(index, worker)` for every index below `count`, in rising order of start, on at most
// `jobs` threads. `worker` is below `jobs`, and no two running calls share it. If calls throw, the
// exception of the lowest index is rethrown, so errors do not depend on timing.
void ParallelFor(int jobs, size_t count, const std::function<void(size_t index, int worker)>& body);

}  // namespace fdo

#endif  // FDO_BASE_PARALLEL_H_
