// GCC's -fauto-profile.

#include "base/output_file.h"
#include "convert/to_gcov.h"
#include "formats/gcov_writer.h"
#include "optimize/method.h"
#include "sample_reader.h"

namespace fdo {
namespace {

void Convert(const Conversion& job) {
  std::vector<SampledBinary> sampled =
      SymbolizeSamples(job.binaries, ReadSamples(job.binaries, job.read, job.diagnostics), job.read,
                       job.diagnostics);
  GcovOptions options;
  options.jobs = job.read.jobs;
  const auto [dialect, profile] = CreateGccProfile(sampled, options, job.diagnostics);
  WriteOutput(job.outputs[0], SerializeGcov(profile, dialect.version, job.read.jobs));
}

Plan PlanAutoFdo(const Toolchain& toolchain, const std::string& stem) {
  if (!toolchain.is_gcc()) return {.obstacle = "is for GCC, not " + toolchain.Name()};
  const std::string file = stem + ".afdo";
  return {.recorded = {{"-g"}},
          .convert = Convert,
          .optimized = {{"-g", "-fauto-profile=$profiles/" + file}, {file}}};
}

}  // namespace

std::vector<Method> GccMethods() {
  return {{"autofdo", Method::Stage::kCompile, true, PlanAutoFdo}};
}

}  // namespace fdo
