// Nearly all of perf script's text is frames and branches in perf's own layout. These read just
// that, eight characters at a time, and leave anything else to the general parser.

#ifndef FDO_PERF_PERF_SCRIPT_WORDS_H_
#define FDO_PERF_PERF_SCRIPT_WORDS_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "perf/recording.h"

namespace fdo {

// Removes a line of a tab and an address padded to 16 characters from the start of `text`.
std::optional<uint64_t> TakePlainFrame(std::string_view& text);

// Appends the leading entries of the form 0xFROM/0xTO/FLAGS, and returns the text that is left.
std::string_view ReadPlainBranches(std::string_view text, std::vector<RawBranch>& out);

}  // namespace fdo

#endif  // FDO_PERF_PERF_SCRIPT_WORDS_H_
