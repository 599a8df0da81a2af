// Passes for code that the compiler looks up under other names than it has in the binary, or under
// several. The same counts then appear more than once in the profile.

#ifndef FDO_CONVERT_SHARED_CODE_H_
#define FDO_CONVERT_SHARED_CODE_H_

#include <span>

#include "convert/sampled_binary.h"

namespace fdo {

// A linker's --icf folds functions with the same code into one, and no sample says which of them
// ran. One without a profile would be taken for cold, so this gives it that of the one that stayed.
// Code from another compiler than the profile's `reader` is left as it is.
void AddFoldedFunctions(std::span<const SampledBinary> sampled, Compiler::Family reader,
                        const CountingPolicy& policy, SourceProfile& profile);

// clang can inline the start of a function and call the rest. Such a copy has the counts of the
// start alone, so this turns it back into a call.
void OutlinePartlyInlinedFunctions(std::span<const SampledBinary> sampled, SourceProfile& profile);

// clang looks up an OpenMP region (f.omp_outlined) or a version for one processor (f.avx2) as f.
// It does so only if the profile also has the full name, so this adds to f and leaves them in
// place.
void AddRegionsAndVersionsToTheirFunctions(SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_CONVERT_SHARED_CODE_H_
