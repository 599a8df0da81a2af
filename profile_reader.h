// The one way from paths to a profile. What a file holds only to suit GCC is left out, so that each
// execution counts once.

#ifndef FDO_PROFILE_READER_H_
#define FDO_PROFILE_READER_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "base/mapped_file.h"
#include "formats/llvm_instrumented.h"
#include "formats/profile_format.h"
#include "model/profile_view.h"
#include "model/scale.h"

namespace fdo {

struct ProfileFile {
  ProfileFormat format;
  SourceEncoding encoding;  // Of a gcov or an LLVM sample profile. WriteProfile takes it.
  ProfileView view;
  std::optional<MappedFile> file = {};  // Unless there were several.
};

// Adds up files, directories and "-". Fails unless all are profiles, and of one kind.
ProfileFile ReadProfile(const std::vector<std::string>& paths, Diagnostics& diagnostics);
ProfileFile ReadProfileFile(MappedFile file, Diagnostics& diagnostics);

// Whether it is what we write beside a profile: its outline, or its imports.
bool IsBesideProfile(std::string_view path);

// Replaces each directory by the files at any depth below it, but for hidden ones and those beside
// a profile.
std::vector<std::string> ListProfiles(const std::vector<std::string>& paths);

// Profiles of different kinds cannot be added.
struct ProfileKind {
  ProfileFormat format;
  std::string description;   // "an LLVM sample profile of pseudo probes".
  std::string path;          // The first file of this kind.
  bool plain_lines = false;  // Such a profile can be converted to any other such kind.
};

// The sum of no, one or many files. Only the member for its kind is filled. Its memory follows the
// sum, not the number of files.
class ProfileSum {
 public:
  // `converts` lets gcov versions and LLVM's line profiles mix.
  explicit ProfileSum(bool converts) : converts_(converts) {}

  // Fails if the file is bad or of another kind, and may then hold a part of it.
  void Add(const MappedFile& file, Count weight, Diagnostics& diagnostics);
  void Add(ProfileSum other, Count weight = 1);

  void ScaleBy(Scale scale);

  // The sum of the counts, which says how long the runs were.
  Count Size() const;

  // Settles what was held apart while adding: functions with different checksums or numbers of
  // counters, of which it warns, and names that only some inputs had hashed.
  void Finish(Diagnostics& diagnostics);

  std::optional<ProfileKind> kind;
  SourceProfile source;
  BranchProfile branches;
  BlockProfile blocks;
  InstrumentedProfile counters;

  // What the inputs were, as far as the output follows from it.
  SourceEncoding encoding;  // Where they differ, the oldest gcov version or extbinary.
  std::set<GcovVersion> gcov_versions;
  bool had_llvm_samples = false;
  bool had_binary_counters = false;
  bool had_vtables = false;
  std::string without_graphs;  // The first sample profile that had none.
  bool had_plain_names = false;
  std::set<bool> flow_sensitivities;  // Of the extbinary inputs; other formats do not say.

 private:
  void AddLlvmSamples(std::string_view bytes, const std::string& path, Count weight);
  void AddEncoding(SourceEncoding other, bool has_llvm_samples);
  void AddKind(const ProfileKind& other);
  void AddSource(SourceProfile other, Count weight);

  bool converts_;
};

}  // namespace fdo

#endif  // FDO_PROFILE_READER_H_
