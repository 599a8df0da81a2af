// The shape of a function from GCC's notes and dump.

#ifndef FDO_LAUNCH_GIMPLE_SHAPE_H_
#define FDO_LAUNCH_GIMPLE_SHAPE_H_

#include <vector>

#include "formats/gcno.h"
#include "formats/gimple_dump.h"
#include "rebase/graph_counts.h"

namespace fdo {

// It sets the name, the shape and the guesses.
CurrentFunction ShapeOfGimple(const NotesFunction& notes, const std::vector<GimpleBlock>& blocks);

}  // namespace fdo

#endif  // FDO_LAUNCH_GIMPLE_SHAPE_H_
