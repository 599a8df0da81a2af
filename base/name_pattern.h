// A regular expression that a user gave, to match function names with.

#ifndef FDO_BASE_NAME_PATTERN_H_
#define FDO_BASE_NAME_PATTERN_H_

#include <functional>
#include <string>
#include <string_view>

namespace fdo {

using NamePattern = std::function<bool(const std::string& name)>;

// Both take ECMAScript syntax without back-references, and name `flag` if it is wrong. The result
// is for one thread, and fails on a name that would take too much work.
NamePattern WholeNamePattern(const std::string& pattern, std::string_view flag);
NamePattern PartOfNamePattern(const std::string& pattern, std::string_view flag);

}  // namespace fdo

#endif  // FDO_BASE_NAME_PATTERN_H_
