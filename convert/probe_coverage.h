// Says how much of the sampled code a binary's pseudo probes describe.

#ifndef FDO_CONVERT_PROBE_COVERAGE_H_
#define FDO_CONVERT_PROBE_COVERAGE_H_

#include "convert/sampled_binary.h"
#include "symbolize/pseudo_probes.h"

namespace fdo {

// Fails if they describe none of it.
void ReportProbes(const SampledBinary& one, const PseudoProbes& probes, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_CONVERT_PROBE_COVERAGE_H_
