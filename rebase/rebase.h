// Moves a profile to a later build of its program: the list of passes.

#ifndef FDO_REBASE_REBASE_H_
#define FDO_REBASE_REBASE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/diagnostics.h"
#include "profile_reader.h"
#include "rebase/count_mover.h"
#include "rebase/outline.h"
#include "symbolize/binary.h"

namespace fdo {

struct RebaseOptions {
  std::string old_name;  // Of the old build, for messages.
  double least_kept_share = 0.5;
  std::optional<uint32_t> gcc_major = {};  // If not the release that made the new build.
  int jobs = 1;
};

struct Rebased {
  SourceEncoding encoding;
  SourceProfile profile;
  Outline outline;  // Of the new build.
  MoveTally tally;
  size_t new_locations = 0;
};

// Fails if the builds are of different compilers, or too little of the profile can be kept.
Rebased RebaseProfile(ProfileFile input, const Outline& before, std::span<const Binary> after,
                      const RebaseOptions& options, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_REBASE_REBASE_H_
