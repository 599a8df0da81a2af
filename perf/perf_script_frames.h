// Some releases of perf print a call chain's frames as offsets into their files, beside branches
// at run-time addresses, and nothing in the text says so. This tells the two apart.

#ifndef FDO_PERF_PERF_SCRIPT_FRAMES_H_
#define FDO_PERF_PERF_SCRIPT_FRAMES_H_

#include <span>

#include "perf/perf_script_lines.h"
#include "perf/recording.h"

namespace fdo {

// The first frame of a sample.
struct LeafFrame {
  ScriptAddress frame;
  RuntimeAddress newest_target = 0;  // Of the sample's branches; 0 if it has none.
};

// `index` supplies the mappings.
bool FramesAreFileOffsets(std::span<const LeafFrame> leaves, const RecordingIndex& index);

}  // namespace fdo

#endif  // FDO_PERF_PERF_SCRIPT_FRAMES_H_
