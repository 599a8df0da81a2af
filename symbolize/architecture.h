#ifndef FDO_SYMBOLIZE_ARCHITECTURE_H_
#define FDO_SYMBOLIZE_ARCHITECTURE_H_

#include <cstdint>

namespace fdo {

// The instruction sets that we can decode.
enum class Architecture : uint8_t { kX86_64, kI386, kAArch64, kOther };

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_ARCHITECTURE_H_
