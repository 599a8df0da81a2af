// The passes from recordings to a profile for llvm-bolt.

#ifndef FDO_CONVERT_TO_BOLT_H_
#define FDO_CONVERT_TO_BOLT_H_

#include <string>

#include "base/diagnostics.h"
#include "samples/read_options.h"
#include "symbolize/binary.h"

namespace fdo {

enum class BoltFormat : uint8_t { kFdata, kPreaggregated, kYaml, kFdataAndYaml };

struct BoltProfileText {
  std::string text;
  std::string contents;  // For the summary: "120 edges in 7 functions".
  std::string yaml;      // Only with kFdataAndYaml.
};

BoltProfileText CreateBoltProfile(const Binary& binary, const ReadOptions& options,
                                  BoltFormat format, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_CONVERT_TO_BOLT_H_
