// The running sum of a merge. Its memory follows the merged profile, not the number of inputs.

#ifndef FDO_MERGE_PROFILE_SUM_H_
#define FDO_MERGE_PROFILE_SUM_H_

#include <optional>
#include <set>
#include <string>

#include "base/mapped_file.h"
#include "formats/llvm_instrumented.h"
#include "formats/profile_format.h"
#include "model/block_profile.h"
#include "model/branch_profile.h"
#include "model/scale.h"
#include "model/source_profile.h"

namespace fdo {

// Profiles of different kinds cannot be added.
struct ProfileKind {
  ProfileFormat format;
  std::string description;   // "an LLVM sample profile of pseudo probes".
  std::string path;          // The first file of this kind.
  bool plain_lines = false;  // Such a profile can be converted to any other such kind.
};

// The sum of no, one or many files. Only the member for its kind is filled.
class ProfileSum {
 public:
  // `converts` lets gcov versions and LLVM's line profiles mix.
  explicit ProfileSum(bool converts) : converts_(converts) {}

  // Fails if the file is bad or of another kind, and may then hold a part of it.
  void Add(const MappedFile& file, ProfileFormat format, Count weight);
  void Add(ProfileSum other, Count weight = 1);

  void ScaleBy(Scale scale);

  // The sum of the counts, which says how long the runs were.
  Count Size() const;

  // Settles what was held apart while adding: functions with different checksums or numbers of
  // counters, whose names it returns, and names that only some inputs had hashed.
  std::set<std::string> Finish();

  std::optional<ProfileKind> kind;
  SourceProfile source;
  BranchProfile branches;
  BlockProfile blocks;
  InstrumentedProfile counters;

  // What the inputs were, as far as the output follows from it.
  std::set<GcovVersion> gcov_versions;
  std::set<LlvmFormat> llvm_formats;
  bool compressed = false;
  bool split_layout = false;
  bool had_binary_counters = false;
  bool had_gcov_of_plain_samples = false;
  bool had_vtables = false;
  bool had_plain_names = false;
  std::set<bool> flow_sensitivities;  // Of the extbinary inputs; other formats do not say.

 private:
  void AddLlvmSamples(const MappedFile& file, Count weight);
  void AddKind(const ProfileKind& other);
  void AddSource(SourceProfile other, Count weight);

  bool converts_;
};

}  // namespace fdo

#endif  // FDO_MERGE_PROFILE_SUM_H_
