// Holds the counts that matching gave the graphs against those of the machine code.

#ifndef FDO_GCC_COUNTERS_CONSERVATION_H_
#define FDO_GCC_COUNTERS_CONSERVATION_H_

#include <span>

#include "code/sampled_code.h"
#include "gcc/counters/contributions.h"

namespace fdo {

// Of a function's executed instructions. The rest are lost.
struct Conservation {
  Count conserved = 0;      // The graphs have run their line about as often.
  Count without_notes = 0;  // They were inlined from a function that has no graph.
};

// `counts` is parallel to the function's instructions. It knows nothing of how the matcher works.
Conservation CheckConservation(const SampledFunction& function, std::span<const Count> counts,
                               const NotesIndex& index, const Frames& frames,
                               const Contributions& contributions);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_CONSERVATION_H_
