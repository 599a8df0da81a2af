// The flags of the two builds. Both must give the same graphs, so neither may change what GCC does
// before its profile pass. Nor may they change which code is compiled, or stop a clean build.

#ifndef FDO_GCC_COUNTERS_COMPILER_FLAGS_H_
#define FDO_GCC_COUNTERS_COMPILER_FLAGS_H_

#include <string_view>

namespace fdo {

inline constexpr std::string_view kTrainingFlags =
    // The notes and their dump, with no instrumentation. Earlier counters may be missing or stale.
    "-g -ftest-coverage -fbranch-probabilities -fprofile-correction -Wno-missing-profile "
    "-Wno-coverage-mismatch -fdump-ipa-profile-details-blocks-lineno-asmname "
    // The dump then lists the statements that have value counters.
    "-fprofile-values "
    // Generated code may end a function at an earlier line, which is an error by default.
    "-Wno-coverage-invalid-line-number "
    // These would merge the code of different statements, or split that of one function.
    "-fno-crossjumping -fno-tree-tail-merge -fno-ipa-icf -fno-partial-inlining";

// Code with no count may only have been missed, so it is optimized as if there were no profile.
inline constexpr std::string_view kUseFlags =
    "-fprofile-use -fprofile-correction -fprofile-partial-training "
    // A file that has no counters, or was edited, must still compile.
    "-Wno-error=missing-profile -Wno-error=coverage-mismatch "
    // These come and go with the inlining and unrolling that counts bring.
    "-Wno-error=maybe-uninitialized -Wno-error=array-bounds -Wno-error=stringop-overflow";

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_COMPILER_FLAGS_H_
