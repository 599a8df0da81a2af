// The names that GCC 15 and older need for inlined calls, beyond those of the debug info.

#ifndef FDO_GCC_NAMES_H_
#define FDO_GCC_NAMES_H_

#include <functional>
#include <set>
#include <string>
#include <unordered_map>

#include "code/sampled_code.h"
#include "gcc/dialect.h"
#include "model/source_profile.h"

namespace fdo {

// What only the debug info knows about the names in a profile.
struct NameFacts {
  void Learn(const GccDialect& dialect, const SampledCode& code);
  void Learn(const GccDialect& dialect, const Declaration& declaration);

  std::unordered_map<std::string, uint32_t> lines;  // Of the functions with unmangled names.
  std::set<std::string, std::less<>> ambiguous;     // The names that several of those share.
  // For each constructor and destructor, its C4 or D4 name.
  std::unordered_map<Name, Name> unified;
};

// Spells each instance as the release looks for its counts. Where the release decides on inlining
// by another name or key, this adds a stub there: an instance that is hot and says nothing else.
void SpellInstances(const GccDialect& dialect, const NameFacts& names, FunctionProfile& function);

// A real instance that ran twice looks the same.
bool HasShapeOfStub(const FunctionProfile& instance);

}  // namespace fdo

#endif  // FDO_GCC_NAMES_H_
