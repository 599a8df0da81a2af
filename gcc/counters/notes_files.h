// Finds the notes and dumps that a build has left beside its objects.

#ifndef FDO_GCC_COUNTERS_NOTES_FILES_H_
#define FDO_GCC_COUNTERS_NOTES_FILES_H_

#include <string>
#include <vector>

#include "gcc/counters/object_graphs.h"

namespace fdo {

// Reads the .gcno files that `paths` name or, at any depth, hold. Fails if a path has none. Each
// object also gets the graphs of its external bodies, from the objects that define them.
std::vector<ObjectGraphs> FindNotes(const std::vector<std::string>& paths, int jobs);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_NOTES_FILES_H_
