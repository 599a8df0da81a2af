// BOLT's .fdata profiles. After the header lines, each line is one of
//
//   KIND NAME OFFSET KIND NAME OFFSET MISPREDICTED COUNT     an edge
//   KIND NAME OFFSET COUNT                                   plain samples, after "no_lbr"
//   KIND NAME OFFSET KIND NAME OFFSET COUNT                  a memory access; 3 is added to KIND
//
// Offsets are hexadecimal and counts decimal. A backslash in a name escapes the next character.

#ifndef FDO_FORMATS_FDATA_H_
#define FDO_FORMATS_FDATA_H_

#include <string>
#include <string_view>

#include "model/branch_profile.h"

namespace fdo {

// Judges by the first line that is not blank or a comment.
bool LooksLikeFdata(std::string_view bytes);

// Takes header lines and memory lines in any order, and adds up repeated lines. Refuses an empty
// file, and a last line with no newline, whose count may have lost digits.
BranchProfile ParseFdata(std::string_view text, const std::string& path);

// In the one order that llvm-bolt reads in full: no_lbr, boltedcollection, code, memory.
std::string SerializeFdata(const BranchProfile& profile);

}  // namespace fdo

#endif  // FDO_FORMATS_FDATA_H_
