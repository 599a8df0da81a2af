// Turns the sum of sample profiles into what the user asked to have written.

#ifndef FDO_MERGE_SHAPE_H_
#define FDO_MERGE_SHAPE_H_

#include "base/diagnostics.h"
#include "merge/merge_options.h"
#include "profile_reader.h"

namespace fdo {

// Does not depend on the order of the inputs.
SourceEncoding ChooseEncoding(const ProfileSum& sum, const MergeOptions& options,
                              Diagnostics& diagnostics);

void ShapeProfile(SourceProfile& profile, const MergeOptions& options, Diagnostics& diagnostics);

// Returns whether any count stands at the limit of the encoding.
bool ClampCounts(SourceProfile& profile, const SourceEncoding& encoding);

}  // namespace fdo

#endif  // FDO_MERGE_SHAPE_H_
