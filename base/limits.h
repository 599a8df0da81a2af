// Limits that binaries and profiles share.

#ifndef FDO_BASE_LIMITS_H_
#define FDO_BASE_LIMITS_H_

namespace fdo {

// Readers refuse deeper inline trees, so that passes may recurse.
inline constexpr int kMaxInlineDepth = 1000;

}  // namespace fdo

#endif  // FDO_BASE_LIMITS_H_
