// profile_merger's --input_files.

#include "fuzz/fuzz_input.h"
#include "merge/weighted_input.h"

namespace fdo {

void FuzzOne(std::string_view bytes) {
  for (const WeightedInput& input : ParseInputList(bytes, "fuzz")) {
    if (input.weight == 0) std::abort();
  }
}

}  // namespace fdo
