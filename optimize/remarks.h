// What a compiler says about the profile that it read: LLVM's remarks and GCC's dumps.

#ifndef FDO_OPTIMIZE_REMARKS_H_
#define FDO_OPTIMIZE_REMARKS_H_

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "optimize/toolchain.h"

namespace fdo {

// One for each place that got a count, as a line of text so that it can be kept between runs.
// GCC gives "LINE FILE", with the file's base name. LLVM gives "OFFSET DISCRIMINATOR COUNT
// FUNCTION", where the function is the one that the place was inlined in.
using Remarks = std::set<std::string>;

// The flags that make the compiler write its files. Most land beside the objects.
std::vector<std::string> RemarkFlags(const Toolchain& toolchain);

bool IsRemarkFile(std::string_view path);

void ParseRemarks(std::string_view path, std::string_view text, Remarks& remarks);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_REMARKS_H_
