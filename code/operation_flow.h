// Ranges and branches from single sampled operations.
//
// Each operation measures one block or edge of its function, and a call or return also one of the
// function that it reaches. The flow solver fits all blocks and edges to those measurements, and
// the result is written as the ranges and branches that branch stacks would have given.

#ifndef FDO_CODE_OPERATION_FLOW_H_
#define FDO_CODE_OPERATION_FLOW_H_

#include <string>

#include "base/diagnostics.h"
#include "samples/operation_counts.h"
#include "samples/sample_counts.h"
#include "symbolize/binary.h"

namespace fdo {

// What one sample counts for. The fit gives fractions, which rarely run code would lose.
inline constexpr Count kOperationScale = 16;

struct OperationFlow {
  SampleCounts counts;
  // The sampled branches that were not used.
  Count impossible = 0;  // The code has no such branch.
  Count without_symbol = 0;
};

// Needs the symbol table, but no debug info.
OperationFlow SolveOperations(const OperationCounts& operations, const Binary& binary, int jobs);

// Warns, or unless `tolerant` fails, if many of the branches could not be used.
void ReportOperationFit(const OperationFlow& flow, const OperationCounts& operations,
                        const std::string& path, bool tolerant, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_CODE_OPERATION_FLOW_H_
