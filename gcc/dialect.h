// What each GCC release needs from a profile before it can match the counts to its code.
//
// The file's version only settles its layout. Releases that share a version still key locations and
// spell names differently, and silently ignore whatever they cannot match.

#ifndef FDO_GCC_DIALECT_H_
#define FDO_GCC_DIALECT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/diagnostics.h"
#include "formats/gcov_format.h"
#include "model/counting_policy.h"
#include "symbolize/source_map.h"

namespace fdo {

struct GccDialect {
  GcovVersion version = GcovVersion::kLegacy;
  uint32_t major = 0;  // 0 for the legacy version, which no release reads.

  // It ignores discriminators, so a line has one count.
  bool one_count_a_line = false;
  // It corrects a block's count by those of its neighbours.
  bool infers_from_flow = false;
  // It finds an inlined call's counts at discriminator 0, but decides whether to inline at the
  // call's own discriminator, which it leaves out of the debug info.
  bool hides_call_discriminators = false;
  // It knows a call by the discriminator that the debug info gives.
  bool keeps_call_discriminators = false;
  // It ends every name at its first dot. Otherwise only clones lose their suffixes.
  bool cuts_names_at_dot = false;
  // It knows a function that asm("name") renamed as *name.
  bool stars_asm_names = false;
  // It drops the counts of a call that it does not inline again, takes a call that it newly inlines
  // never to run, knows an inlined constructor or destructor by its unified name (C4, D4), and
  // under LTO knows a local function by its name with its scopes.
  bool needs_fit = false;
  // Given more than one instance or list of targets for a call, it does not pick the hottest.
  bool one_instance_a_key = false;
  // It reads each function's source file, and the time when it first ran.
  bool knows_files_and_times = false;
  // It scales a function's counts until the first block agrees with the head count.
  bool scales_body_to_head = false;
  // It divides by zero when it vectorizes a loop in which a block has a count of 0.
  bool crashes_on_zeros_in_loops = false;
  // It takes any count above 1 to be hot, and leaves a function with no profile as it is. The
  // share of all counts that a function needs to be written makes up for that.
  double least_function_share = 0;

  friend bool operator==(const GccDialect&, const GccDialect&) = default;
};

// The legacy version, with the counts just as they were recorded.
GccDialect LegacyDialect();

GccDialect DialectOfGcc(uint32_t major);

// The release that reads `version` and is nearest to `major`.
uint32_t NearestReader(GcovVersion version, uint32_t major);

// What the user asked for.
struct GccRequest {
  std::optional<GcovVersion> version;
  std::optional<uint32_t> major;
};

// The value of --gcc_version: "12" or "12.2.0".
uint32_t ParseGccMajor(std::string_view text);

// Follows the request, and `compilers` (weighed by samples) for what it leaves open. Warns where
// the choice cannot match the code of `binary`, and fails if there is nothing to go by.
GccDialect ChooseDialect(const GccRequest& request, const std::map<Compiler, Count>& compilers,
                         const std::string& binary, Diagnostics& diagnostics);

// Whether ChooseDialect can come to version 3, judging by a binary's .comment section alone.
bool MayChooseVersion3(const GccRequest& request, std::string_view comment);

// "gcov version 2 for GCC 12".
std::string Describe(const GccDialect& dialect);

// The name that the release looks a function up by.
std::string GccName(const GccDialect& dialect, const Declaration& declaration);

// If `name` is that of a part which the policy kept apart, the name of the whole function.
std::optional<std::string> FunctionOfPart(std::string_view name);

// The profile that this policy gives still needs the passes of convert/to_gcov.h.
CountingPolicy GccCountingPolicy(const GccDialect& dialect);

}  // namespace fdo

#endif  // FDO_GCC_DIALECT_H_
