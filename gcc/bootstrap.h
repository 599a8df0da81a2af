// GCC's `make autoprofiledbootstrap` converts the recording of each of its directories for each of
// its compilers, whether or not that compiler ran there, and stops at the first failure. So it
// alone gets an empty profile where others get an error.

#ifndef FDO_GCC_BOOTSTRAP_H_
#define FDO_GCC_BOOTSTRAP_H_

#include <string_view>

namespace fdo {

// For a path such as cc1plus.fda or cc1plus_libcpp.fda, the compiler proper that the bootstrap
// names the profile after. Empty for any other path.
std::string_view BootstrapCompilerOf(std::string_view profile_path);

}  // namespace fdo

#endif  // FDO_GCC_BOOTSTRAP_H_
