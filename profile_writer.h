// Writes a source profile in any format, and converts between GCC's and LLVM's.

#ifndef FDO_PROFILE_WRITER_H_
#define FDO_PROFILE_WRITER_H_

#include <functional>
#include <string>

#include "base/diagnostics.h"
#include "formats/profile_format.h"
#include "model/source_profile.h"

namespace fdo {

// Prepares a profile that was read from gcov version `from`, or else from LLVM's formats, for the
// compiler that reads `to`, and warns of what that loses.
void ConvertProfile(SourceProfile& profile, std::optional<GcovVersion> from, SourceEncoding& to,
                    Diagnostics& diagnostics);

// Takes out of the profile that GCC will read what the fit has put back against the user's wish.
using FittedTrim = std::function<void(SourceProfile& fitted)>;

// Fits the profile as the encoding says. Fails if the format cannot hold this kind of profile.
std::string SerializeProfile(const SourceProfile& profile, const SourceEncoding& encoding,
                             Diagnostics& diagnostics, const FittedTrim& trim = {});

// The file appears whole or not at all. Warns of what the format leaves out.
void SaveProfile(const std::string& path, const SourceProfile& profile,
                 const SourceEncoding& encoding, Diagnostics& diagnostics,
                 const FittedTrim& trim = {});

// The same, and notes what was written.
void WriteProfile(const std::string& path, const SourceProfile& profile,
                  const SourceEncoding& encoding, Diagnostics& diagnostics,
                  const FittedTrim& trim = {});

}  // namespace fdo

#endif  // FDO_PROFILE_WRITER_H_
