// perf.data as perf and simpleperf write it: seekable or piped, compressed, or a directory.

#ifndef FDO_PERF_PERF_DATA_READER_H_
#define FDO_PERF_PERF_DATA_READER_H_

#include <memory>
#include <string>

#include "base/diagnostics.h"
#include "base/mapped_file.h"
#include "perf/recording.h"

namespace fdo {

// Whether `path` is one recording made with --threads or --kcore. Its header is PATH/data.
bool IsPerfDirectory(const std::string& path);

// `file` must look like perf.data. `diagnostics` only shows progress, and must outlive the result.
std::unique_ptr<Recording> OpenPerfData(MappedFile file, int jobs, Diagnostics& diagnostics,
                                        const SamplePreview& preview = nullptr);

}  // namespace fdo

#endif  // FDO_PERF_PERF_DATA_READER_H_
