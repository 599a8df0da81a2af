// Adding pseudo probe profiles, whose functions carry a checksum of their control flow.
//
// Counts under different checksums mean different blocks and must not be added. While profiles are
// being added, each further version of a function waits beside the first under a marked name.

#ifndef FDO_MODEL_VERSIONS_H_
#define FDO_MODEL_VERSIONS_H_

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "model/source_profile.h"

namespace fdo {

void AddVersion(std::map<FunctionContext, FunctionProfile>& into, FunctionContext context,
                const FunctionProfile& function, Count weight = 1);
void AddVersion(SortedMap<InlinedCall, FunctionProfile>& into, InlinedCall call,
                const FunctionProfile& function, Count weight = 1);

// Keeps the version with the largest total, whatever the order of adding, and removes the marks.
// Returns the names of the functions that had several.
std::set<std::string> KeepHeaviestVersions(SourceProfile& profile);

// "NAME: WHAT mismatch" for each function, and then the cause and its `consequence`.
void WarnOfMismatches(const std::set<std::string>& names, std::string_view what,
                      std::string_view consequence, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_MODEL_VERSIONS_H_
