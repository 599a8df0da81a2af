// The passes from recordings to an order of blocks for Propeller, or of functions for a linker.

#ifndef FDO_CONVERT_TO_LAYOUT_H_
#define FDO_CONVERT_TO_LAYOUT_H_

#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "formats/layout_files.h"
#include "layout/block_order.h"
#include "samples/read_options.h"
#include "symbolize/binary.h"

namespace fdo {

struct PropellerOptions {
  BlockOrderOptions blocks;
  bool orders_functions = true;  // Otherwise they stay in address order.
  bool names_all_units = false;  // Otherwise only those that tell functions of one name apart.
};

// The sampled functions in their new order, one binary after another. At least one has blocks.
std::vector<ListedFunction> CreatePropellerLayout(std::span<const Binary> binaries,
                                                  const ReadOptions& read,
                                                  const PropellerOptions& options,
                                                  Diagnostics& diagnostics);

// The same with no blocks, from symbols alone.
std::vector<ListedFunction> CreateFunctionOrder(const Binary& binary, const ReadOptions& read,
                                                Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_CONVERT_TO_LAYOUT_H_
