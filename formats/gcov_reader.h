// Reads every version of GCC's sample profile format.

#ifndef FDO_FORMATS_GCOV_READER_H_
#define FDO_FORMATS_GCOV_READER_H_

#include <optional>
#include <string_view>

#include "formats/gcov_format.h"
#include "model/source_profile.h"

namespace fdo {

struct GcovFile {
  GcovVersion version = GcovVersion::kLegacy;
  SourceProfile profile;
  bool from_plain_samples = false;
  std::optional<GccFit> fit;  // If it is there, `profile` is what the file was made from.
};

// Also true of the .gcda files of -fprofile-generate, which ReadGcov refuses by name.
bool LooksLikeGcov(std::string_view bytes);

// Records that repeat a name or a key are added up. The summary and the working set follow from the
// counts and are not kept. This gives what GCC reads, unless the file also has the profile
// `unfitted` and that is asked for.
GcovFile ReadGcov(std::string_view bytes, std::string_view path, bool unfitted = false);

}  // namespace fdo

#endif  // FDO_FORMATS_GCOV_READER_H_
