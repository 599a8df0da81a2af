// Holds the counts that matching gave the graphs against those of the machine code.

#ifndef FDO_GCC_COUNTERS_CONSERVATION_H_
#define FDO_GCC_COUNTERS_CONSERVATION_H_

#include <span>

#include "code/sampled_code.h"
#include "gcc/counters/contributions.h"

namespace fdo {

// The executed instructions whose line the graphs have run about as often. `counts` is parallel to
// the function's instructions. It knows nothing of how the matcher works.
Count CountConserved(const SampledFunction& function, std::span<const Count> counts,
                     const NotesIndex& index, const Frames& frames,
                     const Contributions& contributions);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_CONSERVATION_H_
