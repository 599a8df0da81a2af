// BOLT's YAML profiles: a header, then for each function its hash and its blocks.

#ifndef FDO_FORMATS_BOLT_YAML_H_
#define FDO_FORMATS_BOLT_YAML_H_

#include <string>
#include <string_view>

#include "model/block_profile.h"

namespace fdo {

// Judges by the first lines that are not blank or comments.
bool LooksLikeBoltYaml(std::string_view bytes);

// Adds up the documents of files that were joined. Refuses one that lacks its closing "...", as it
// may have been cut off.
BlockProfile ParseBoltYaml(std::string_view text, const std::string& path);

// The profile must have one version of each function.
std::string SerializeBoltYaml(const BlockProfile& profile);

}  // namespace fdo

#endif  // FDO_FORMATS_BOLT_YAML_H_
