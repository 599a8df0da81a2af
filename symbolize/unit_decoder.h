// One compilation unit to the source maps of its sampled functions.

#ifndef FDO_SYMBOLIZE_UNIT_DECODER_H_
#define FDO_SYMBOLIZE_UNIT_DECODER_H_

#include <string>
#include <vector>

#include "symbolize/source_function.h"
#include "symbolize/unit_index.h"

namespace fdo {

struct DecodedUnit {
  std::vector<SourceFunction> functions;
  std::string missing_split_file;
  // Set to the unit's name if clang left out the lines of its declarations.
  std::string bare_unit;
  bool is_rust = false;
};

DecodedUnit DecodeUnit(DwarfReader& reader, const SampledUnit& sampled, const LiveCode& live,
                       bool with_files);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_UNIT_DECODER_H_
