// Reads the outline of a build from its binaries.

#ifndef FDO_REBASE_OUTLINER_H_
#define FDO_REBASE_OUTLINER_H_

#include <deque>
#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "profile_reader.h"
#include "rebase/outline.h"
#include "rebase/placed_code.h"
#include "symbolize/binary.h"

namespace fdo {

// Where a source function has code in a binary.
struct CodeCopy {
  const SampledFunction* code = nullptr;
  const PlacedFunction* placed = nullptr;
  ScopeId scope = kFunctionScope;
};

// An outline with the code that it was made from. It must not outlive the binaries.
struct OutlinedBuild {
  struct Part {
    SampledCode code;
    std::vector<PlacedFunction> placed;
    std::deque<Declaration> probe_names;
  };

  Outline outline;
  std::vector<std::vector<CodeCopy>> copies;  // By FunctionId.
  std::deque<Part> parts;                     // One for each binary.
};

struct OutlineRequest {
  const SourceProfile& profile;
  Keying keying;
  // Also outline the functions that this build did not have, as they may be renamed ones.
  const Outline* earlier = nullptr;
  int jobs = 1;
};

// Fails unless it is a gcov or an LLVM sample profile.
Keying KeyingOf(const ProfileFile& profile);

// Outlines the functions that the profile names, and all that is inlined in them. Fails if the
// binaries lack the debug info or the probes for it.
OutlinedBuild OutlineBuild(std::span<const Binary> binaries, const OutlineRequest& request,
                           Diagnostics& diagnostics);

// Gives a profile of MD5 names the names that the outline knows. Returns whether it was one.
bool RestoreNames(const Outline& outline, SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_REBASE_OUTLINER_H_
