// Counts at offsets, as .fdata has them, to counts on the blocks of BOLT's graphs.

#ifndef FDO_BOLT_BLOCK_COUNTS_H_
#define FDO_BOLT_BLOCK_COUNTS_H_

#include <vector>

#include "bolt/function_shape.h"
#include "bolt/place_names.h"
#include "model/block_profile.h"

namespace fdo {

// Parallel to the symbols of `places`. One with no function has no blocks.
std::vector<FunctionShape> ShapeSymbols(const PlaceNames& places, const Fragments& fragments,
                                        const std::vector<FunctionBlocks>& blocks,
                                        const AddressTranslation& translation, int jobs);

// `shapes` is parallel to the symbols of `counts`, which need not be normalized. An edge that
// BOLT's graph lacks is left out, since it would cost the function its whole profile.
BlockProfile CountBlocks(const BranchProfile& counts, const std::vector<FunctionShape>& shapes);

}  // namespace fdo

#endif  // FDO_BOLT_BLOCK_COUNTS_H_
