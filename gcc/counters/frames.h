// Which graphs of the notes one function's machine code was made from.
//
// A callee that GCC inlined early is part of its caller's graph. One that it inlined later has a
// graph of its own, and each such copy is a frame, as is the function itself.

#ifndef FDO_GCC_COUNTERS_FRAMES_H_
#define FDO_GCC_COUNTERS_FRAMES_H_

#include <vector>

#include "gcc/counters/notes_index.h"
#include "symbolize/source_map.h"

namespace fdo {

using FrameId = uint32_t;
inline constexpr FrameId kNoFrame = ~FrameId{0};

struct Frame {
  NotesChoice function;
  const std::vector<GimpleBlock>* blocks = nullptr;
  const NotesFunction* notes = nullptr;
  FrameId parent = kNoFrame;
  // The parent's calls that it may stand for. Early inlining copies a call with its location.
  std::vector<const GimpleStatement*> calls = {};
};

struct Frames {
  std::vector<Frame> frames;      // The first is the function itself.
  std::vector<FrameId> of_scope;  // kNoFrame for the code of a function that has no notes.

  const Frame& operator[](FrameId id) const { return frames[id]; }
};

// `function` is the one that `source` describes.
Frames FindFrames(const NotesIndex& index, NotesChoice function, const SourceMap& source);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_FRAMES_H_
