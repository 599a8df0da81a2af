#ifndef FDO_MERGE_MERGE_OPTIONS_H_
#define FDO_MERGE_MERGE_OPTIONS_H_

#include <optional>
#include <string>
#include <vector>

#include "base/name_pattern.h"
#include "formats/profile_format.h"

namespace fdo {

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

}  // namespace fdo

#endif  // FDO_MERGE_MERGE_OPTIONS_H_
