// The text that `perf script` prints, as a recording.

#ifndef FDO_PERF_PERF_SCRIPT_H_
#define FDO_PERF_PERF_SCRIPT_H_

#include <memory>
#include <string_view>

#include "base/diagnostics.h"
#include "base/mapped_file.h"
#include "perf/recording.h"

namespace fdo {

// Whether a mapping or a sample comes early in the text.
bool LooksLikePerfScript(std::string_view bytes);

std::unique_ptr<Recording> OpenPerfScript(MappedFile file, int jobs, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_PERF_PERF_SCRIPT_H_
