// Changing the names in a profile.

#ifndef FDO_MODEL_RENAME_H_
#define FDO_MODEL_RENAME_H_

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "model/source_profile.h"

namespace fdo {

// Renames functions, callers, inlinees and call targets. Those that end up with one name add up,
// unless their checksums differ: then the heaviest stays, and its name is returned.
std::set<std::string> RenameFunctions(SourceProfile& profile,
                                      const std::function<std::string(const std::string&)>& rename);

// The same for just the inlinees and call targets.
void RenameCalls(SourceProfile& profile,
                 const std::function<std::string(const std::string&)>& rename);

// With --use_md5, LLVM names a function by the first 64 bits of its name's MD5 hash, in decimal.
bool IsMd5Name(std::string_view name);

// A name that is a hash already stays.
std::string Md5Name(const std::string& name);

}  // namespace fdo

#endif  // FDO_MODEL_RENAME_H_
