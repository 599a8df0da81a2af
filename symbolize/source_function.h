#ifndef FDO_SYMBOLIZE_SOURCE_FUNCTION_H_
#define FDO_SYMBOLIZE_SOURCE_FUNCTION_H_

#include "symbolize/function.h"
#include "symbolize/source_map.h"

namespace fdo {

// A function's place in the binary, and where its bytes came from in the source.
struct SourceFunction {
  Function function;
  SourceMap source;
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_SOURCE_FUNCTION_H_
