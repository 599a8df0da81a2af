// The passes from recordings to the counters that -fprofile-use reads.

#ifndef FDO_CONVERT_TO_GCDA_H_
#define FDO_CONVERT_TO_GCDA_H_

#include <map>
#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "convert/sampled_binary.h"
#include "gcc/counters/estimates.h"
#include "gcc/counters/notes_index.h"
#include "samples/read_options.h"
#include "symbolize/binary.h"

namespace fdo {

struct Estimates {
  // Unscaled, and not quite balanced. Each copy of a function has the counts of all.
  std::map<NotesFunctionId, FunctionEstimate> functions;
  Count executed = 0;   // The instructions that the samples show, in functions with debug info.
  Count conserved = 0;  // Those of them whose counts are in `functions`.
};

// Matches the samples of one binary to the notes. Its debug info must have been read with
// Addr2line's `with_files`. Fails if the notes are from another build.
Estimates EstimateCounts(const SampledBinary& sampled, const NotesIndex& notes, int jobs,
                         Diagnostics& diagnostics);

struct ProgramCounters {
  std::vector<std::vector<FunctionCounters>> files;  // Parallel to the notes and their functions.
  uint32_t largest_count = 0;
};

// `read` names either recordings or gcov profiles. Fails if the notes are from another build or
// release than the binaries, or have none of the sampled code.
ProgramCounters CreateCounters(std::span<const Binary> binaries, const ReadOptions& read,
                               const NotesIndex& notes, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_CONVERT_TO_GCDA_H_
