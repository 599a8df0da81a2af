// Tells the formats of profiles apart, and reads any of them.

#ifndef FDO_FORMATS_PROFILE_READER_H_
#define FDO_FORMATS_PROFILE_READER_H_

#include <optional>
#include <string_view>

#include "base/mapped_file.h"
#include "formats/profile_format.h"
#include "model/profile_view.h"

namespace fdo {

// Judges by the first bytes or lines.
std::optional<ProfileFormat> DetectProfileFormat(std::string_view bytes);

// Fails, saying what the file is instead, if it is no profile.
ProfileFormat FormatOf(const MappedFile& file);

// A profile of any format, in the one shape that reports take.
ProfileView ReadProfile(const MappedFile& file);

}  // namespace fdo

#endif  // FDO_FORMATS_PROFILE_READER_H_
