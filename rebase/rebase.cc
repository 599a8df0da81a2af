#include "rebase/rebase.h"

#include "base/error.h"
#include "gcc/fit.h"
#include "model/rename.h"
#include "rebase/correspondence.h"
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

GccDialect NewDialect(const GccDialect& from, const Outline& after, const RebaseOptions& options) {
  if (options.gcc_major) return DialectOfGcc(*options.gcc_major);
  const bool is_by_gcc = after.compiler.family == Compiler::Family::kGcc;
  return is_by_gcc && from.major != 0 ? DialectOfGcc(after.compiler.major) : from;
}

KeyRules GccKeyRules(const GccDialect& from, const GccDialect& to) {
  return {.name = [to](const Declaration& declaration) { return GccName(to, declaration); },
          .keeps_spellings = from.version == to.version,
          .had_one_count_a_line = from.one_count_a_line,
          .has_one_count_a_line = from.one_count_a_line && to.one_count_a_line,
          .keeps_call_discriminators = to.keeps_call_discriminators,
          .totals_are_sums = true,
          .keeps_files = to.knows_files_and_times};
}

void LearnNamesOfBuild(const GccDialect& dialect, const Outline& build, GccFit& fit) {
  std::deque<Declaration> declarations;
  std::vector<const Declaration*> all;
  all.reserve(build.functions.size());
  for (const OutlinedFunction& function : build.functions) {
    all.push_back(&declarations.emplace_back(function.declaration()));
  }
  LearnNames(dialect, all, fit);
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

Rebased RebaseProfile(ProfileFile input, const Outline& before, std::span<const Binary> after,
                      const RebaseOptions& options, Diagnostics& diagnostics) {
  if (options.gcc_major && !input.encoding.gcov) {
    Fail(input.view.path, ": is an LLVM profile; leave out --gcc_version");
  }
  SourceProfile& profile = input.view.profile;
  OutlinedBuild build =
      OutlineBuild(after, {profile, before.keying, &before, options.jobs}, diagnostics);
  CheckCompilers(before, build.outline, PathsOf(after));
  const bool hashed = RestoreNames(before, profile);

  const Correspondence builds(before, build.outline, options.jobs);
  diagnostics.EndPhase("match the functions");

  Rebased result{.encoding = input.encoding};
  std::optional<GcovVersion>& gcov = result.encoding.gcov;
  GccFit& fit = result.encoding.fit;
  const GccDialect from =
      gcov ? DialectOf(*gcov, fit, profile, before.compiler.major) : GccDialect();
  const GccDialect to = NewDialect(from, build.outline, options);
  const KeyRules rules = gcov ? GccKeyRules(from, to) : LlvmKeyRules();
  result.profile = MoveCounts(profile, builds, rules, result.tally);
  CheckTally(result.tally, input.view.path, PathsOf(after), options, diagnostics);
  diagnostics.EndPhase("move the counts");

  result.new_locations = CountNewCode(build, builds, rules, result.profile);
  diagnostics.EndPhase("count the new code");

  if (gcov) {
    gcov = to.version;
    Rekey(from, to, options.jobs, result.profile, fit);
    if (to.needs_fit) LearnNamesOfBuild(to, build.outline, fit);
  }
  if (from.major != to.major) {
    diagnostics.Note("the profile was for GCC ", from.major, " and is now for GCC ", to.major);
  }
  if (hashed) RenameFunctions(result.profile, Md5Name);
  result.profile.traits.md5_names = hashed;
  diagnostics.EndPhase("key the profile for the compiler");
  result.outline = std::move(build.outline);
  return result;
}

}  // namespace fdo
