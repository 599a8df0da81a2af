#include "convert/probe_coverage.h"

#include <algorithm>

#include "base/error.h"

namespace fdo {

void ReportProbes(const SampledBinary& one, const PseudoProbes& probes, Diagnostics& diagnostics) {
  const std::string& path = one.binary->path();
  if (probes.undescribed_functions() > 0) {
    diagnostics.Warn(path, ": left out ", Plural(probes.undescribed_functions(), "function"),
                     " with probes but no descriptor; keep the section .pseudo_probe_desc, or "
                     "use --use_dwarf_correlation");
  }
  Count all = 0;
  Count unprobed = 0;
  size_t misplaced = 0;
  for (const SampledFunction& function : one.code.functions()) {
    const size_t probed_parts = std::ranges::count_if(
        function.function.ranges,
        [&](AddressRange range) { return !probes.In(range.begin, range.end - 1).empty(); });
    const bool has_probes = probed_parts > 0;
    if (has_probes && probed_parts < function.function.ranges.size()) ++misplaced;
    const Count executed = one.counts.functions[one.code.IndexOf(function)].Executed();
    AddTo(all, executed);
    if (!has_probes) AddTo(unprobed, executed);
  }
  if (misplaced > 0) {
    diagnostics.Warn(path, ": clang left the probes of ", Plural(misplaced, "split function"),
                     " in the wrong part, so their counts are wrong; record a build without "
                     "-fsplit-machine-functions and -fbasic-block-sections, or use "
                     "--use_dwarf_correlation");
  }
  if (unprobed > 0 && unprobed == all) {
    Fail(path,
         ": none of the sampled code has pseudo probes with descriptors; build all of it with "
         "-fpseudo-probe-for-profiling, or take lines with --use_dwarf_correlation");
  }
  if (unprobed > all / 10) {
    diagnostics.Warn(path, ": ", Percent(unprobed, all),
                     " of the instructions that ran are in functions with no pseudo probes; build "
                     "all of it with -fpseudo-probe-for-profiling, or use --use_dwarf_correlation");
  }
}

}  // namespace fdo
