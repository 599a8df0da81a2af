// The passes from recordings to the counters that -fprofile-use reads.

#ifndef FDO_CONVERT_TO_GCDA_H_
#define FDO_CONVERT_TO_GCDA_H_

#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "formats/gcda.h"
#include "gcc/counters/notes_index.h"
#include "samples/read_options.h"
#include "symbolize/binary.h"

namespace fdo {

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
