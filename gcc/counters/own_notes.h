// Which functions of the notes the functions of a binary are.

#ifndef FDO_GCC_COUNTERS_OWN_NOTES_H_
#define FDO_GCC_COUNTERS_OWN_NOTES_H_

#include <span>
#include <vector>

#include "code/sampled_code.h"
#include "gcc/counters/frames.h"

namespace fdo {

// For each function, what FindFrames takes. Empty for one that has no notes.
std::vector<std::vector<NotesFunctionId>> FindOwnNotes(std::span<const SampledFunction> functions,
                                                       const NotesIndex& index);

// Fails if the notes of `frames` are from other source than the code that `source` describes.
void CheckSameSource(const NotesIndex& index, const Frames& frames, const SourceMap& source);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_OWN_NOTES_H_
