// A function's density is its mean count per location. Below about 50, counts are too noisy for
// the compiler to tell likely branches from unlikely ones.

#ifndef FDO_CONTEXT_DENSITY_H_
#define FDO_CONTEXT_DENSITY_H_

#include <cstdint>

#include "model/source_profile.h"

namespace fdo {

// The least density among the densest functions that hold `cutoff` millionths of all counts.
double ProfileDensity(const SourceProfile& profile, uint32_t cutoff);

}  // namespace fdo

#endif  // FDO_CONTEXT_DENSITY_H_
