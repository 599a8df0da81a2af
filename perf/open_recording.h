// Finds the recordings behind the paths that a user gave, and tells their formats apart.

#ifndef FDO_PERF_OPEN_RECORDING_H_
#define FDO_PERF_OPEN_RECORDING_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/mapped_file.h"
#include "perf/recording.h"

namespace fdo {

// The file to open for one recording: `path`, or the header in a --threads directory.
std::string RecordingFile(const std::string& path);

// Replaces each directory by the recordings and sample files in it, and warns of its other entries.
std::vector<std::string> ListRecordings(const std::vector<std::string>& paths,
                                        Diagnostics& diagnostics);

bool LooksLikeRecording(std::string_view bytes);

// Fails, saying what the file is instead, if it is no recording.
std::unique_ptr<Recording> OpenRecording(MappedFile file, int jobs, Diagnostics& diagnostics,
                                         const SamplePreview& preview = nullptr);

// Fails if writing `output` would replace a recording that `paths` lead to, or a part of one.
void CheckOutputIsNoRecording(const std::string& output, const std::vector<std::string>& paths);

}  // namespace fdo

#endif  // FDO_PERF_OPEN_RECORDING_H_
