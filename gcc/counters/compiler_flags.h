// The flags of the two builds. Both must give the same graphs, so neither may change what GCC does
// before its profile pass.

#ifndef FDO_GCC_COUNTERS_COMPILER_FLAGS_H_
#define FDO_GCC_COUNTERS_COMPILER_FLAGS_H_

#include <string_view>

namespace fdo {

inline constexpr std::string_view kTrainingFlags =
    // The notes and their dump, with no instrumentation. Earlier counters may be missing or stale.
    "-g -ftest-coverage -fbranch-probabilities -fprofile-correction -Wno-missing-profile "
    "-Wno-coverage-mismatch -fdump-ipa-profile-details-blocks-lineno-asmname "
    // Preprocessing first gives each statement of a macro its own column.
    "-no-integrated-cpp "
    // These would merge the code of different statements, or split that of one function.
    "-fno-crossjumping -fno-tree-tail-merge -fno-ipa-icf -fno-partial-inlining";

// Code with no count may only have been missed, so it is optimized as if there were no profile.
// Preprocessing first can add empty blocks to a graph, so this build must do it too.
inline constexpr std::string_view kUseFlags =
    "-fprofile-use -fprofile-correction -fprofile-partial-training -no-integrated-cpp";

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_COMPILER_FLAGS_H_
