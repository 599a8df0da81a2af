// The innermost loop of a conversion, four entries of a branch stack at a time.

#ifndef FDO_PERF_STACK_VECTORS_H_
#define FDO_PERF_STACK_VECTORS_H_

#include <optional>
#include <string_view>

#include "samples/trace_counts.h"

namespace fdo {

// A stretch of run-time addresses, and the code at its start.
struct CodeWindow {
  RuntimeAddress start = 0;
  uint64_t size = 0;
  CodeOffset code = 0;
};

// Counts a stack once, in a process that has only this window. Returns whether any branch touched
// it. Counts and returns nothing if the processor lacks AVX2, if the depth is no multiple of four,
// or if an entry is of a wrong path.
std::optional<bool> CountStackWithVectors(std::string_view entries, CodeWindow window,
                                          TraceCounts& traces);

}  // namespace fdo

#endif  // FDO_PERF_STACK_VECTORS_H_
