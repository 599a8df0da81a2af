// The ways to name a merge's inputs and their weights.

#ifndef FDO_MERGE_WEIGHTED_INPUT_H_
#define FDO_MERGE_WEIGHTED_INPUT_H_

#include <string>
#include <string_view>
#include <vector>

#include "base/count.h"
#include "base/diagnostics.h"

namespace fdo {

struct WeightedInput {
  std::string path;
  Count weight = 1;

  friend bool operator==(const WeightedInput&, const WeightedInput&) = default;
};

// FILE or FILE:WEIGHT. If a file has the whole of `text` as its name, that file is meant.
WeightedInput ParseInputArgument(const std::string& text);

// WEIGHT,FILE, as llvm-profdata takes it.
WeightedInput ParseWeightFirst(const std::string& text);

// One input a line, in any of those forms.
std::vector<WeightedInput> ParseInputList(std::string_view text, const std::string& path);

// Replaces each directory by the profiles below it.
// An earlier `output` that is found there is taken only if nothing else names it.
std::vector<WeightedInput> ExpandDirectories(const std::vector<WeightedInput>& inputs,
                                             const std::string& output, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_MERGE_WEIGHTED_INPUT_H_
