// fdo_optimize --check and --rebuild, which build with a profile that is there.

#include <algorithm>
#include <optional>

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
  Workspace workspace(FindProject(options.binaries, options.build_command), options.folder,
                      options.progress);
  const auto suits = [&](const Toolchain& one) { return one.is_gcc() == (method == "autofdo"); };
  const auto toolchain_of = [&](const std::string& binary) {
    const Toolchain found = FindToolchain(binary, options.compiler);
    if (suits(found)) return found;
    Fail(profile, ": is not a profile for ", found.Name(), ", which builds ", options.binaries[0],
         "; convert the recording with ", found.is_gcc() ? "create_gcov" : "create_llvm_prof");
  };
  // A plain build is needed only to learn which compiler's flags to use.
  std::optional<Toolchain> known;
  if (std::ranges::all_of(options.binaries, IsRegularFile))
    known = FindToolchain(options.binaries[0], options.compiler);
  std::optional<Build> plain;
  if (known && suits(*known)) {
    workspace.KeepTree();
  } else {
    plain = workspace.BuildPlain();
    known = toolchain_of(options.binaries[0]);
  }
  const Toolchain& toolchain = *known;
  workspace.SetCompiler(toolchain.FamilyName());
  const auto build_with = [&](const Recipe& recipe, const std::string& purpose) {
    Build build = workspace.BuildWith(recipe, purpose);
    toolchain_of(build.binaries[0]);
    return build;
  };
  OptimizeReport report{
      options.binaries[0], workspace.project().system, toolchain.Name(), {{profile}}};
  const std::string name = toolchain.is_gcc() ? "checked.afdo" : "checked.prof";
  const std::string copy = workspace.Path(name);
  WriteOutput(copy, read.file->bytes());
  const auto note_added = [&](const std::string& how) {
    report.notes.push_back("The build applies no profile by itself, so this one was added with: " +
                           how);
  };

  // First the build as it is, in case it passes the profile itself.
  if (CarriesGraphs(copy)) {
    if (!plain) plain = build_with({}, "with no extra flags");
    Proof proof = ProveLaunchedUse(copy, plain->binaries, workspace.Archives());
    if (proof.applied == 0) {
      proof = ProveLaunchedUse(
          copy, workspace.BuildWith(Recipe::Launched(name), "with the profile").binaries,
          workspace.Archives());
      note_added("fdo_cc --profile");
    }
    report.candidates[0].proof = proof;
    return report;
  }
  const Plan plan = ChooseMethods({method}, toolchain, "")[0].plan(toolchain, "checked");
  const Recipe remarks{RemarkFlags(toolchain), {name}};
  const Recipe lines = toolchain.is_rustc() ? plan.recorded : Recipe{{"-g"}};
  Build build = build_with(lines.With(remarks), "with the compiler's remarks");
  if (build.remarks.empty()) {
    build = workspace.BuildWith(plan.optimized.With(remarks), "with the profile");
    report.candidates[0].recipe = plan.optimized;
    note_added(plan.optimized.launched ? "fdo_cc --profile" : Join(plan.optimized.flags, " "));
  }
  report.candidates[0].proof = ProveUse(copy, build.binaries, build.remarks, options.jobs);
  return report;
}

void Rebuild(const OptimizeOptions& options, Project project, const std::string& profile) {
  if (options.compiler) project.compiler = Toolchain{.family = *options.compiler}.FamilyName();
  Workspace workspace(std::move(project), options.folder, options.progress);
  const Build build = workspace.BuildInPlace();
  if (!profile.empty() && CarriesGraphs(profile)) {
    const Proof proof = ProveLaunchedUse(profile, build.binaries);
    if (proof.applied == 0) {
      Fail(options.binaries[0], ": got nothing of ", profile, "; build with ",
           workspace.project().compiler, ", optimise and do not strip, or run fdo_optimize again");
    }
  }
  workspace.Leave(build);
}

}  // namespace fdo
