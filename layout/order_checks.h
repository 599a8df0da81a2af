// A linker says nothing when it cannot follow an order. These find the reasons that the recorded
// binary shows.

#ifndef FDO_LAYOUT_ORDER_CHECKS_H_
#define FDO_LAYOUT_ORDER_CHECKS_H_

#include <span>

#include "base/diagnostics.h"
#include "formats/layout_files.h"
#include "layout/function_order.h"
#include "symbolize/symbol_map.h"

namespace fdo {

// The one that linked `binary`. GNU ld leaves no mark, so that is the answer when in doubt.
Linker LinkerOf(const Binary& binary);

void WarnOfWhatDefeatsAnOrder(const Binary& binary, const SymbolMap& symbols,
                              const SampledCode& code, std::span<const MovedFunction> hot, int jobs,
                              Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_LAYOUT_ORDER_CHECKS_H_
