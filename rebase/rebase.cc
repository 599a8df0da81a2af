#include "rebase/rebase.h"

#include "base/error.h"
#include "model/counting_policy.h"
#include "rebase/correspondence.h"
#include "rebase/gcc_release.h"
#include "rebase/new_code.h"
#include "rebase/outliner.h"

namespace fdo {
namespace {

std::string PathsOf(std::span<const Binary> binaries) {
  std::vector<std::string> paths;
  for (const Binary& binary : binaries) paths.push_back(binary.path());
  return Join(paths, ", ");
}

void CheckCompilers(const Outline& before, const Outline& after, const std::string& new_name) {
  const auto is = [](const Outline& outline, Compiler::Family family) {
    return outline.compiler.family == family;
  };
  using enum Compiler::Family;
  if ((is(before, kGcc) && is(after, kClang)) || (is(before, kClang) && is(after, kGcc))) {
    Fail(new_name, ": was built by ", is(after, kGcc) ? "GCC" : "clang", ", but the old build by ",
         is(after, kGcc) ? "clang" : "GCC", ", and their profiles do not carry over; record this ",
         "build");
  }
}

GccChange ChooseGccChange(const StoredProfile& input, const Outline& before, const Outline& after,
                          const RebaseOptions& options) {
  const GccDialect from = DialectOfProfile(*input.encoding.gcov, input.profile, before.compiler);
  if (options.gcc_major) return {from, DialectOfGcc(*options.gcc_major)};
  if (from.version == GcovVersion::kLegacy || after.compiler.family != Compiler::Family::kGcc) {
    return {from, from};
  }
  return {from, DialectOfGcc(after.compiler.major)};
}

KeyRules LlvmKeyRules() {
  return {.name = [policy = LlvmCountingPolicy(false)](const Declaration& declaration) {
    return policy.name(declaration, /*inlined=*/true);
  }};
}

void CheckTally(const MoveTally& tally, const std::string& path, const std::string& new_name,
                const RebaseOptions& options, Diagnostics& diagnostics) {
  constexpr double kSuspectShare = 0.05;
  const auto share = [&](Count part) {
    return static_cast<double>(part) / static_cast<double>(tally.all);
  };
  if (tally.all == 0) Fail(path, ": has no counts to move; record a longer run");
  const Count unfit = SaturatingAdd(tally.foreign, tally.misfits);
  const std::string not_profiled = StrCat(
      options.old_name, ": has no code for ", Percent(unfit, tally.all), " of the counts in ", path,
      "; give --from the very build that was profiled, with its libraries");
  if (1 - share(unfit) < options.least_kept_share) Fail(not_profiled);
  if (share(unfit) > kSuspectShare) diagnostics.Warn(not_profiled);
  if (1 - share(tally.dropped) < options.least_kept_share || tally.dropped >= tally.all) {
    Fail(new_name, ": has the code for only ", Percent(tally.all - tally.dropped, tally.all),
         " of the counts in ", path, ", so it is another program or has changed too much; check ",
         "--to, record this build, or lower --min_kept");
  }
}

}  // namespace

Rebased RebaseProfile(StoredProfile input, const Outline& before, std::span<const Binary> after,
                      const RebaseOptions& options, Diagnostics& diagnostics) {
  if (options.gcc_major && !input.encoding.gcov) {
    Fail(input.path, ": is an LLVM profile; leave out --gcc_version");
  }
  SourceProfile& profile = input.profile;
  OutlinedBuild build =
      OutlineBuild(after, {profile, before.keying, &before, options.jobs}, diagnostics);
  CheckCompilers(before, build.outline, PathsOf(after));
  const bool hashed = RestoreNames(before, profile);

  const Correspondence builds(before, build.outline, options.jobs);
  diagnostics.EndPhase("match the functions");

  Rebased result{.encoding = input.encoding};
  std::optional<GccChange> gcc;
  if (input.encoding.gcov) {
    gcc = ChooseGccChange(input, before, build.outline, options);
    result.encoding.gcov = gcc->to.version;
    RemoveStubs(gcc->from, builds.before, profile);
  }
  const KeyRules rules = gcc ? GccKeyRules(*gcc) : LlvmKeyRules();
  result.profile = MoveCounts(profile, builds, rules, result.tally);
  CheckTally(result.tally, input.path, PathsOf(after), options, diagnostics);
  diagnostics.EndPhase("move the counts");

  result.new_locations = CountNewCode(build, builds, rules, result.profile);
  diagnostics.EndPhase("count the new code");

  if (gcc) FitToRelease(*gcc, builds.after, options.jobs, result.profile);
  if (gcc && gcc->from.major != gcc->to.major) {
    diagnostics.Note("the profile was for GCC ", gcc->from.major, " and is now for GCC ",
                     gcc->to.major);
  }
  if (hashed) HashNames(result.profile);
  diagnostics.EndPhase("fit the profile to the compiler");
  result.outline = std::move(build.outline);
  return result;
}

}  // namespace fdo
