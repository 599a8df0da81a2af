// A listing of a binary's code, with where each instruction came from and how often it ran.

#ifndef FDO_REPORT_DISASSEMBLY_H_
#define FDO_REPORT_DISASSEMBLY_H_

#include <set>
#include <string>

#include "base/diagnostics.h"
#include "base/output_file.h"
#include "convert/sampled_binary.h"

namespace fdo {

struct DisassemblyOptions {
  bool source_locations = false;
  bool pseudo_probes = false;
  std::set<std::string, std::less<>> functions;  // Empty: all the code.
  int jobs = 1;
};

// With `sampled`, which is of the same binary, each line starts with a count.
void PrintDisassembly(const Binary& binary, const SampledBinary* sampled,
                      const DisassemblyOptions& options, OutputFile& out, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_REPORT_DISASSEMBLY_H_
