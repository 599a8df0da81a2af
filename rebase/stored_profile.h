// A profile file and the outline beside it.

#ifndef FDO_REBASE_STORED_PROFILE_H_
#define FDO_REBASE_STORED_PROFILE_H_

#include <cstdint>
#include <span>
#include <string>

#include "base/diagnostics.h"
#include "formats/profile_format.h"
#include "model/source_profile.h"
#include "rebase/outline.h"
#include "symbolize/binary.h"

namespace fdo {

struct StoredProfile {
  std::string path;
  uint64_t digest = 0;
  SourceEncoding encoding = {};
  SourceProfile profile = {};

  Keying keying() const;
};

// Fails unless it is a gcov or an LLVM sample profile.
StoredProfile ReadStoredProfile(const std::string& path);

// Fails if the outline is for another kind of profile.
Outline ReadOutlineFor(const StoredProfile& profile, const std::string& path);

// Fails now if no outline could be written beside `profile_path`.
void CheckOutlineOutput(const std::string& profile_path);

// Both are for a profile that has just been written.
void WriteOutlineBeside(const std::string& profile_path, Outline outline, Diagnostics& diagnostics);
void WriteOutlineBeside(const std::string& profile_path, std::span<const Binary> binaries, int jobs,
                        Diagnostics& diagnostics);

// Gives a profile of MD5 names the names that the outline knows. Returns whether it was one.
bool RestoreNames(const Outline& outline, SourceProfile& profile);
void HashNames(SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_REBASE_STORED_PROFILE_H_
