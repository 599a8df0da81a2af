// Gives each count of a profile its name and location in the new build.

#ifndef FDO_REBASE_COUNT_MOVER_H_
#define FDO_REBASE_COUNT_MOVER_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "model/source_profile.h"
#include "rebase/correspondence.h"

namespace fdo {

// How the compiler that is to read the profile keys it.
struct KeyRules {
  std::function<std::string(const Declaration&)> name;
  bool keeps_spellings = true;  // The old profile's names follow the same rules.
  bool had_one_count_a_line = false;
  bool has_one_count_a_line = false;
  bool keeps_call_discriminators = true;
  bool totals_are_sums = false;
  bool keeps_files = false;  // Of the top-level functions that had one.
};

struct DroppedCounts {
  Count count = 0;
  std::string_view reason;  // Of the largest part.
  Count largest_part = 0;
};

// Counts are sums of body counts.
struct MoveTally {
  Count all = 0;
  Count dropped = 0;
  Count moved = 0;    // Kept, under another name or on another line.
  Count foreign = 0;  // Of functions that the old build does not have.
  Count misfits = 0;  // Where the old build has no code, so that it is not the profiled one.
  std::map<Name, DroppedCounts> drops;
  std::map<Name, Name> renames;
};

SourceProfile MoveCounts(const SourceProfile& profile, const Correspondence& builds,
                         const KeyRules& rules, MoveTally& tally);

}  // namespace fdo

#endif  // FDO_REBASE_COUNT_MOVER_H_
