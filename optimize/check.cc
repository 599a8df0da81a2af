// fdo_optimize --check.

#include "base/error.h"
#include "base/output_file.h"
#include "optimize/method.h"
#include "optimize/optimize.h"
#include "profile_reader.h"

namespace fdo {
namespace {

std::string MethodThatReads(const ProfileFile& profile) {
  if (!HoldsSourceProfile(profile.format)) {
    Fail(profile.view.path,
         ": --check takes a sample profile for GCC, clang or rustc; for this one, use ",
         "profile_show --binary");
  }
  if (profile.encoding.gcov) return "autofdo";
  const ProfileTraits traits = profile.view.profile.traits;
  if (traits.probe_based) return "probes";
  return traits.flow_sensitive ? "discriminators" : "samples";
}

}  // namespace

OptimizeReport CheckProfile(const OptimizeOptions& options, const std::string& profile) {
  Diagnostics unheard;
  const ProfileFile read = ReadProfileFile(MappedFile(profile), unheard);
  const std::string method = MethodThatReads(read);
  Workspace workspace(FindProject(options.binary, options.build_command), options.folder,
                      options.progress);
  const Toolchain toolchain = FindToolchain(workspace.BuildPlain().binary, options.compiler);
  if (toolchain.is_gcc() != (method == "autofdo")) {
    Fail(profile, ": is not a profile for ", toolchain.Name(), ", which builds ", options.binary,
         "; convert the recording with ", toolchain.is_gcc() ? "create_gcov" : "create_llvm_prof");
  }
  const Plan plan = ChooseMethods({method}, toolchain, "")[0].plan(toolchain, "checked");
  const std::string copy = workspace.Path(plan.optimized.profiles[0]);
  WriteOutput(copy, read.file->bytes());

  // First the build as it is, in case it passes the profile itself.
  OptimizeReport report{options.binary, workspace.project().system, toolchain.Name(), {{profile}}};
  const Recipe remarks{RemarkFlags(toolchain), plan.optimized.profiles};
  const Recipe lines = toolchain.is_rustc() ? plan.recorded : Recipe{{"-g"}};
  Build build = workspace.BuildWith(lines.With(remarks), "with the compiler's remarks");
  if (build.remarks.empty()) {
    build = workspace.BuildWith(plan.optimized.With(remarks), "with the profile");
    report.candidates[0].recipe = plan.optimized;
    report.notes.push_back("The build applies no profile by itself, so this one was added with: " +
                           Join(plan.optimized.flags, " "));
  }
  report.candidates[0].proof = ProveUse(copy, build.binary, build.remarks, options.jobs);
  workspace.RestoreProject();
  workspace.Finish();
  return report;
}

}  // namespace fdo
