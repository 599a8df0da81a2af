// GCC's -fprofile-use through fdo_cc, and its -fauto-profile.

#include "convert/to_gcov.h"
#include "convert/to_graphs.h"
#include "optimize/method.h"
#include "profile_writer.h"

namespace fdo {
namespace {

void ConvertForGcc(const Conversion& job) {
  const GccProfile result = ConvertToGcov(job.binaries, job.read, {}, job.diagnostics);
  SaveProfile(job.outputs[0], result.profile, result.encoding, job.diagnostics);
}

Plan PlanAutoFdo(const Toolchain& toolchain, const std::string& stem) {
  if (!toolchain.is_gcc()) return {.obstacle = "is for GCC, not " + toolchain.Name()};
  const std::string file = stem + ".afdo";
  // The debug info would name the profile's path.
  return {.recorded = {{"-g"}},
          .convert = ConvertForGcc,
          .optimized = {{"-g", "-gno-record-gcc-switches", "-fauto-profile=$profiles/" + file},
                        {file}}};
}

Plan PlanCounters(const Toolchain& toolchain, const std::string& stem) {
  if (!toolchain.is_gcc()) return {.obstacle = "is for GCC, not " + toolchain.Name()};
  return {.recorded = Recipe::Launched(""),
          .obstacle_in =
              [](const Binary& recorded) {
                return HasGraphs(recorded) ? "" : "needs recordings of a build by fdo_cc";
              },
          .convert = ConvertForGcc,
          .optimized = Recipe::Launched(stem + ".afdo")};
}

}  // namespace

std::vector<Method> GccMethods() {
  return {{"counters", Method::Stage::kCompile, true, PlanCounters},
          {"autofdo", Method::Stage::kCompile, true, PlanAutoFdo}};
}

}  // namespace fdo
