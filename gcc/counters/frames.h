// Which graphs of the notes one function's machine code was made from.
//
// A callee that GCC inlined early is part of its caller's graph. One that it inlined later has a
// graph of its own, and each such copy is a frame, as is the function itself.

#ifndef FDO_GCC_COUNTERS_FRAMES_H_
#define FDO_GCC_COUNTERS_FRAMES_H_

#include <span>
#include <vector>

#include "gcc/counters/notes_index.h"
#include "symbolize/source_map.h"

namespace fdo {

using FrameId = uint32_t;
inline constexpr FrameId kNoFrame = ~FrameId{0};

struct Frame {
  // Whom the counts go to. The first has the graph, and the others have the same one.
  std::vector<NotesFunctionId> functions;
  const std::vector<GimpleBlock>* blocks = nullptr;
  FrameId parent = kNoFrame;
  // The parent's calls that it may stand for. Early inlining copies a call with its location.
  std::vector<const GimpleStatement*> calls = {};
};

struct Frames {
  std::vector<Frame> frames;      // The first is the function itself.
  std::vector<FrameId> of_scope;  // kNoFrame for the code of a function that has no notes.
};

// Narrows `candidates` to those with one graph. They are the copies of one function with external
// linkage, if one of them is in the notes file `home`; else there is no telling them apart.
std::vector<NotesFunctionId> ChooseCopies(const NotesIndex& index,
                                          std::vector<NotesFunctionId> candidates, uint32_t home);

// `functions` are the notes of the function that `source` describes, from ChooseCopies.
Frames FindFrames(const NotesIndex& index, std::vector<NotesFunctionId> functions,
                  const SourceMap& source);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_FRAMES_H_
