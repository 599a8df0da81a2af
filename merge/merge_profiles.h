// The passes of a merge: add the inputs, shape the sum, write it.

#ifndef FDO_MERGE_MERGE_PROFILES_H_
#define FDO_MERGE_MERGE_PROFILES_H_

#include <optional>
#include <string>
#include <vector>

#include "base/name_pattern.h"
#include "merge/weighted_input.h"
#include "profile_reader.h"

namespace fdo {

inline constexpr std::string_view kDefaultMergeOutput = "fbdata.afdo";

// What to take out of a merged sample profile. Zero means no limit.
struct ShapeOptions {
  bool keep_symbol_list = true;
  bool keep_initializers = true;
  NamePattern strip = {};
  size_t max_inline_depth = 0;
  size_t max_inlinees_per_location = 0;
  size_t max_call_targets = 0;
  double cold_fraction = 0;
};

// Whatever is not set follows the inputs.
struct MergeOptions {
  std::string output = {};  // Empty: standard output for .fdata, else fbdata.afdo.
  std::string format = {};  // "gcov", "text", "binary", "extbinary" or "fdata".
  std::optional<GcovVersion> gcov_version = {};
  std::optional<bool> compress = {};
  std::optional<bool> split_layout = {};
  std::optional<bool> partial = {};
  std::optional<bool> flow_sensitive = {};
  bool use_md5 = false;
  bool sparse = false;
  bool keep_vtable_names = false;
  ShapeOptions shape = {};
  // The flags behind the fields above that were given and that only sample profiles obey.
  std::vector<std::string> sample_flags = {};

  bool normalize = false;
  bool skip_bad_inputs = false;
  int jobs = 1;
};

void MergeProfiles(const std::vector<WeightedInput>& inputs, const MergeOptions& options,
                   Diagnostics& diagnostics);

// The part of that which shapes a sum of sample profiles as the user asked, and writes it.
void WriteSampleSum(ProfileSum& sum, const std::string& output, const MergeOptions& options,
                    Diagnostics& diagnostics);

void WarnOfOverflow(bool overflowed, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_MERGE_MERGE_PROFILES_H_
