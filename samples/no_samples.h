#ifndef FDO_SAMPLES_NO_SAMPLES_H_
#define FDO_SAMPLES_NO_SAMPLES_H_

#include "base/error.h"

namespace fdo {

// The inputs are sound, but no sample gives a count to the binary.
class NoSamplesError : public Error {
 public:
  using Error::Error;
};

template <class... Pieces>
[[noreturn]] void FailWithoutSamples(const Pieces&... pieces) {
  throw NoSamplesError(StrCat(pieces...));
}

}  // namespace fdo

#endif  // FDO_SAMPLES_NO_SAMPLES_H_
