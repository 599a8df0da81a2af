// The shapes of a file's functions, from the text of LLVM's IR just after it got its pseudo probes.
// Text, unlike bitcode, can be read whichever release of clang wrote it.

#ifndef FDO_LAUNCH_IR_SHAPE_H_
#define FDO_LAUNCH_IR_SHAPE_H_

#include <string_view>
#include <vector>

#include "rebase/graph_counts.h"

namespace fdo {

struct ShapedModule {
  std::vector<CurrentFunction> functions;
  // Parallel to them. clang gives a static function a symbol that no other file has.
  std::vector<Name> symbols;
  bool asm_names_a_static = false;  // So that it must keep its own name.
};

ShapedModule ShapeOfIr(std::string_view text, Name unit);

}  // namespace fdo

#endif  // FDO_LAUNCH_IR_SHAPE_H_
