// Reads every version of GCC's sample profile format.

#ifndef FDO_FORMATS_GCOV_READER_H_
#define FDO_FORMATS_GCOV_READER_H_

#include <string_view>

#include "formats/gcov_format.h"
#include "model/source_profile.h"

namespace fdo {

struct GcovFile {
  GcovVersion version = GcovVersion::kLegacy;
  SourceProfile profile;
  GcovOrigin origin = GcovOrigin::kUnknown;
};

// Also true of the .gcda files of -fprofile-generate, which ReadGcov refuses by name.
bool LooksLikeGcov(std::string_view bytes);

// Records that repeat a name or a key are added up. The summary and the working set follow from the
// counts and are not kept. Version 3's file names are kept only `with_files`.
GcovFile ReadGcov(std::string_view bytes, std::string_view path, bool with_files = false);

}  // namespace fdo

#endif  // FDO_FORMATS_GCOV_READER_H_
