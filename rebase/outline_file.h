// The file that holds an outline. docs/rebasing.md has the layout.

#ifndef FDO_REBASE_OUTLINE_FILE_H_
#define FDO_REBASE_OUTLINE_FILE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "rebase/outline.h"

namespace fdo {

// Where the outline of the profile at `profile_path` is written and looked for.
std::string OutlinePathOf(const std::string& profile_path);

// Tells whether an outline was written beside a profile of these bytes.
uint64_t ProfileDigest(std::string_view profile_bytes);

bool LooksLikeOutline(std::string_view bytes);
Outline ParseOutline(std::string_view bytes, std::string_view path);
std::string SerializeOutline(const Outline& outline);

// The part that is compressed in the file.
Outline ParseOutlineBody(std::string_view bytes, std::string_view path);
std::string SerializeOutlineBody(const Outline& outline);

}  // namespace fdo

#endif  // FDO_REBASE_OUTLINE_FILE_H_
