// Which functions of the notes the functions of a binary are.

#ifndef FDO_GCC_COUNTERS_OWN_NOTES_H_
#define FDO_GCC_COUNTERS_OWN_NOTES_H_

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "code/sampled_code.h"
#include "gcc/counters/frames.h"
#include "symbolize/symbol_map.h"

namespace fdo {

struct OwnNotes {
  std::vector<std::optional<NotesChoice>> of_function;  // Nothing for one that has no notes.
  std::vector<bool> is_proven;  // That the notes are those of the function's very code.
  std::set<uint32_t> unlinked;  // Files of notes whose objects are known not to be in the binary.
};

// Fails if a function's only notes are from other code.
OwnNotes FindOwnNotes(const Binary& binary, const SymbolMap& symbols,
                      std::span<const SampledFunction> functions, const NotesIndex& index,
                      Diagnostics& diagnostics);

// Fails if the notes of `frames` are from other source than the code that `source` describes.
void CheckSameSource(const NotesIndex& index, const Frames& frames, const SourceMap& source);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_OWN_NOTES_H_
