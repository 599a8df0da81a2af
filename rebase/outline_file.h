// The file that holds an outline, beside its profile. docs/rebasing.md has the layout.

#ifndef FDO_REBASE_OUTLINE_FILE_H_
#define FDO_REBASE_OUTLINE_FILE_H_

#include <span>
#include <string>
#include <string_view>

#include "profile_reader.h"
#include "rebase/outline.h"
#include "symbolize/binary.h"

namespace fdo {

// Where the outline of the profile at `profile_path` is written and looked for.
std::string OutlinePathOf(const std::string& profile_path);

// Whether the outline was written beside this profile, whatever has become of its line ends.
bool IsOutlineOf(const ProfileFile& profile, const Outline& outline);

// The outline beside a profile, if there is one. Warns of one that is left from other contents of
// the file, and does not return it.
std::optional<Outline> FindOutlineBeside(const ProfileFile& profile, Diagnostics& diagnostics);

// OutlinePathOf an output. Fails now if that is no file that an outline could lie beside.
std::string OutlineOutputOf(const std::string& profile_path);

// Both are for a profile that has just been written.
void WriteOutlineBeside(const std::string& profile_path, Outline outline, Diagnostics& diagnostics);
void WriteOutlineBeside(const std::string& profile_path, std::span<const Binary> binaries, int jobs,
                        Diagnostics& diagnostics);

bool LooksLikeOutline(std::string_view bytes);
Outline ParseOutline(std::string_view bytes, std::string_view path);
std::string SerializeOutline(const Outline& outline);

// The part that is compressed in the file.
Outline ParseOutlineBody(std::string bytes, std::string_view path);

}  // namespace fdo

#endif  // FDO_REBASE_OUTLINE_FILE_H_
