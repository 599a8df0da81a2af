#include "optimize/line_profile.h"

#include "base/text.h"
#include "profile_writer.h"
#include "rebase/outliner.h"
#include "rebase/rebase.h"

namespace fdo {

void MoveProfile(const std::string& profile, const std::vector<std::string>& recorded,
                 const std::vector<std::string>& today, int jobs, Diagnostics& diagnostics) {
  ProfileFile input = ReadProfile({profile}, diagnostics);
  const Outline before =
      OutlineBuild(OpenBinaries({.paths = recorded}),
                   {input.view.profile, KeyingOf(input), nullptr, jobs}, diagnostics)
          .outline;
  const Rebased rebased =
      RebaseProfile(std::move(input), before, OpenBinaries({.paths = today}),
                    {.old_name = Join(recorded, ", "), .jobs = jobs}, diagnostics);
  WriteProfile(profile, rebased.profile, rebased.encoding, diagnostics);
}

}  // namespace fdo
