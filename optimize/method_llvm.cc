// The sample profiles of clang and rustc.

#include <algorithm>

#include "base/error.h"
#include "convert/to_llvm.h"
#include "optimize/method.h"
#include "profile_writer.h"

namespace fdo {
namespace {

struct Variant {
  std::string name;
  std::vector<std::string> both_builds = {};
  std::vector<std::string> optimized_build = {};
  bool call_chains = false;
  bool lists_symbols = false;

  bool AsksFor(const char* flag) const { return std::ranges::count(both_builds, flag) > 0; }
};

constexpr const char* kProbeFlag = "-fpseudo-probe-for-profiling";

// The recording may be of a build with other flags than ours, or have no call chains.
void CheckKind(const Variant& variant, const ProfileTraits& traits, const std::string& binary) {
  const char* fitting = traits.flow_sensitive ? "discriminators" : "samples";
  if (traits.probe_based != variant.AsksFor(kProbeFlag) ||
      traits.flow_sensitive != variant.AsksFor("-enable-fs-discriminator") ||
      traits.pre_inlined != variant.call_chains) {
    Fail(binary, ": its recording does not give the profile for the method ", variant.name,
         "; use --methods=", traits.probe_based ? "probes" : fitting);
  }
}

void Convert(const Variant& variant, const Conversion& job) {
  LlvmProfileOptions options;
  options.read = job.read;
  options.use_call_chains = variant.call_chains;
  options.list_symbols = variant.lists_symbols;
  const SourceProfile profile =
      CreateLlvmProfile(job.binaries, ReadContextSamples(job.binaries, options, job.diagnostics),
                        options, job.diagnostics);
  CheckKind(variant, profile.traits, job.binaries[0].path());
  const LlvmWriteOptions write{.format = LlvmFormat::kExtBinary, .jobs = job.read.jobs};
  SaveProfile(job.outputs[0], profile, {.llvm = write}, job.diagnostics);
}

Plan PlanForClang(const Variant& variant, const Toolchain& toolchain, const std::string& file) {
  // The same flags go to the linker, and -Werror must not stop at those that it has no use for.
  const Recipe shared = Recipe{{toolchain.has_debug_info ? "-g" : "-gline-tables-only",
                                "-fdebug-info-for-profiling", "-Qunused-arguments"}}
                            .With({variant.both_builds});
  Plan plan{.recorded = shared,
            .needs_call_chains = variant.call_chains,
            .optimized = shared.With({{"-fprofile-sample-use=$profiles/" + file}, {file}})
                             .With({variant.optimized_build})};
  if (variant.call_chains) {
    plan.recorded = shared.With({{"-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"}});
  }
  if (variant.name == "probes") {
    plan.recorded = Recipe::Launched("");
    plan.optimized = Recipe::Launched(file);
  }
  if (variant.AsksFor(kProbeFlag)) {
    plan.obstacle_in = [](const Binary& recorded) {
      const bool has_probes = !recorded.SectionBytes(".pseudo_probe").empty();
      return has_probes ? ""
                        : StrCat("needs recordings of a build by fdo_cc, or with ", kProbeFlag);
    };
  }
  return plan;
}

// Line tables alone would have no linkage names. RUSTC_BOOTSTRAP lets a stable rustc take -Z flags.
// It also changes how names are mangled, so both builds have it.
Plan PlanForRustc(const Toolchain& toolchain, const std::string& file) {
  const bool is_stable = toolchain.release >= 100;
  Recipe shared{.flags = {"-Cdebuginfo=1", "-Cstrip=none"}, .environment = {"RUSTC_BOOTSTRAP=1"}};
  if (!is_stable) shared.flags.emplace_back("-Zdebug-info-for-profiling");
  const std::string use = StrCat(is_stable ? "-C" : "-Z", "profile-sample-use=$profiles/", file);
  return {.recorded = shared, .optimized = shared.With({{use}, {file}})};
}

Method MethodFor(const Variant& variant) {
  const bool is_basic = variant.name == "samples";
  const auto plan = [=](const Toolchain& toolchain, const std::string& stem) -> Plan {
    if (!toolchain.is_clang() && !(toolchain.is_rustc() && is_basic)) {
      return {.obstacle =
                  StrCat("is for clang", is_basic ? " and rustc" : "", ", not ", toolchain.Name())};
    }
    const std::string file = stem + ".prof";
    Plan result = toolchain.is_clang() ? PlanForClang(variant, toolchain, file)
                                       : PlanForRustc(toolchain, file);
    result.convert = [variant](const Conversion& job) { Convert(variant, job); };
    return result;
  };
  return {variant.name, Method::Stage::kCompile, is_basic || variant.name == "probes", plan};
}

}  // namespace

std::vector<Method> LlvmMethods() {
  const std::vector<std::string> probes = {kProbeFlag};
  return {
      MethodFor({.name = "probes", .both_builds = probes}),
      MethodFor({.name = "samples"}),
      MethodFor({.name = "inference", .optimized_build = {"-fsample-profile-use-profi"}}),
      MethodFor({.name = "accurate",
                 .optimized_build = {"-fprofile-sample-accurate"},
                 .lists_symbols = true}),
      MethodFor({.name = "discriminators", .both_builds = {"-mllvm", "-enable-fs-discriminator"}}),
      MethodFor({.name = "contexts", .both_builds = probes, .call_chains = true})};
}

}  // namespace fdo
