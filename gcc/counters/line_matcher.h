// From a gcov profile's counts of lines to counts on the graphs of the notes.
//
// Such a profile has lost the edges of the machine code, so this is coarser than matching paths.
// The line table says which block each count belongs to, and the flow solver infers the arcs.

#ifndef FDO_GCC_COUNTERS_LINE_MATCHER_H_
#define FDO_GCC_COUNTERS_LINE_MATCHER_H_

#include "gcc/counters/contributions.h"
#include "model/source_profile.h"

namespace fdo {

// `profile` is that of the function that `source` describes, and `share` of it goes to this code.
Contributions MatchLines(const SourceMap& source, const FunctionProfile& profile, double share,
                         const NotesIndex& index, const Frames& frames);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_LINE_MATCHER_H_
