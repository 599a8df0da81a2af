#include "perf/perf_script_frames.h"

#include "base/count.h"
#include "base/interval_map.h"
#include "base/text.h"

namespace fdo {
namespace {

constexpr uint64_t kPageSize = 4096;

// Each vote is 1 for an offset, -1 for a run-time address and 0 if the leaf could be either.

// The leaf lies just after the newest branch's target. Mapping a file keeps places within a page.
int VoteByBranch(const LeafFrame& leaf) {
  constexpr uint64_t kUsualDistance = 512;
  const uint64_t distance = leaf.frame.value - leaf.newest_target;
  if (distance < kPageSize) return -1;
  return leaf.frame.value < leaf.newest_target && distance % kPageSize < kUsualDistance ? 1 : 0;
}

// No linker puts a program below 2 MiB, and libraries are loaded far higher.
int VoteBySize(const ScriptAddress& frame) {
  const bool in_library = BaseName(frame.file).find(".so") != std::string_view::npos;
  if (frame.value < (in_library ? 1 << 27 : 1 << 21)) return frame.value == 0 ? 0 : 1;
  return frame.value >> 32 != 0 && frame.file != "[unknown]" ? -1 : 0;
}

}  // namespace

bool FramesAreFileOffsets(std::span<const LeafFrame> leaves, const RecordingIndex& index) {
  IntervalMap<bool> addresses;
  IntervalMap<bool> offsets;
  for (const ProcessChange& change : index.changes) {
    if (change.kind != ProcessChange::Kind::kMap || change.pid == kKernelPid) continue;
    addresses.Add({change.start, SaturatingAdd(change.start, change.length)}, true);
    offsets.Add({change.offset, SaturatingAdd(change.offset, change.length)}, true);
  }
  addresses.Freeze();
  offsets.Freeze();
  int64_t votes = 0;
  for (const LeafFrame& leaf : leaves) {
    if (leaf.newest_target != 0) {
      votes += VoteByBranch(leaf);
    } else if (addresses.entries().empty()) {
      votes += VoteBySize(leaf.frame);
    } else {
      votes += offsets.Find(leaf.frame.value) != nullptr ? 1 : 0;
      votes -= addresses.Find(leaf.frame.value) != nullptr ? 1 : 0;
    }
  }
  return votes > 0;
}

}  // namespace fdo
