// Decides which of a recording's mapped objects are the binaries that the user named.

#ifndef FDO_PERF_BINARY_MATCH_H_
#define FDO_PERF_BINARY_MATCH_H_

#include <optional>
#include <string>
#include <vector>

#include "perf/recording.h"
#include "samples/code_space.h"
#include "samples/read_options.h"

namespace fdo {

struct BinaryMatch {
  std::vector<std::string> paths;  // Under which the binary ran.
  bool by_build_id = false;
  // An object with the binary's name and another build id.
  const MappedObject* other_build = nullptr;
};

struct BinaryMatches {
  std::vector<std::optional<size_t>> binary_of_object;
  std::vector<BinaryMatch> binaries;
};

// Build ids decide wherever both sides have one. Otherwise an object matches if it has the
// binary's name or is provably the same file.
BinaryMatches MatchBinaries(const RecordingIndex& index, const CodeSpace& code,
                            const ReadOptions& options);

// perf pads short ids with zeros and cuts long ones at 20 bytes.
bool SameBuildId(std::string_view recorded, std::string_view actual);

}  // namespace fdo

#endif  // FDO_PERF_BINARY_MATCH_H_
