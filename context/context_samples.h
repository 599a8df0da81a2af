#ifndef FDO_CONTEXT_CONTEXT_SAMPLES_H_
#define FDO_CONTEXT_CONTEXT_SAMPLES_H_

#include <vector>

#include "model/source_profile.h"
#include "samples/context_tree.h"
#include "samples/sample_counts.h"

namespace fdo {

// The counts of each binary, and what their contexts stand for.
struct ContextSamples {
  ContextTree tree;  // Of call instructions.
  std::vector<SampleCounts> counts = {};
  bool has_contexts = false;
  // The unsymbolized form of a line profile names its contexts. Their ids then index this instead.
  std::vector<FunctionContext> named = {};
};

}  // namespace fdo

#endif  // FDO_CONTEXT_CONTEXT_SAMPLES_H_
