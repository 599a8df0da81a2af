// The one error type. It is for bad input and a failing system; CHECK is for our own bugs.

#ifndef FDO_BASE_ERROR_H_
#define FDO_BASE_ERROR_H_

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

#include "base/text.h"

namespace fdo {

// The message names the file, the cause and the cure: "FILE: cause; cure".
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Never call this from a callback that LLVM invokes: LLVM is built without exceptions.
template <class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(const Pieces&... pieces) {
  throw Error(StrCat(pieces...));
}

inline std::string ErrnoText(int error = errno) { return std::generic_category().message(error); }

}  // namespace fdo

#endif  // FDO_BASE_ERROR_H_
