// GCC's -fauto-profile.

#include "convert/to_gcov.h"
#include "optimize/method.h"
#include "profile_writer.h"

namespace fdo {
namespace {

void ConvertForAutoFdo(const Conversion& job) {
  GcovOptions options;
  options.jobs = job.read.jobs;
  const GccProfile result = ConvertToGcov(job.binaries, job.read, options, job.diagnostics);
  SaveProfile(job.outputs[0], result.profile, result.encoding, job.diagnostics);
}

Plan PlanAutoFdo(const Toolchain& toolchain, const std::string& stem) {
  if (!toolchain.is_gcc()) return {.obstacle = "is for GCC, not " + toolchain.Name()};
  const std::string file = stem + ".afdo";
  return {.recorded = {{"-g"}},
          .convert = ConvertForAutoFdo,
          .optimized = {{"-g", "-fauto-profile=$profiles/" + file}, {file}}};
}

}  // namespace

std::vector<Method> GccMethods() {
  return {{"autofdo", Method::Stage::kCompile, true, PlanAutoFdo}};
}

}  // namespace fdo
