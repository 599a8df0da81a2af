// Counts samples with no regard to their calling context.

#ifndef FDO_SAMPLES_FLAT_COUNTER_H_
#define FDO_SAMPLES_FLAT_COUNTER_H_

#include <memory>

#include "samples/sample.h"

namespace fdo {

std::unique_ptr<SampleCounter> MakeFlatCounter(const CodeSpace& code);

}  // namespace fdo

#endif  // FDO_SAMPLES_FLAT_COUNTER_H_
