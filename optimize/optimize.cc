#include "optimize/optimize.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/output_file.h"
#include "convert/to_graphs.h"
#include "optimize/line_profile.h"
#include "optimize/method.h"
#include "rebase/outline_file.h"
#include "sample_reader.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// Of the time limit, for choosing the build that layout methods start from.
constexpr double kHeatShare = 0.5;

std::vector<Binary> Open(const std::vector<std::string>& paths) {
  return OpenBinaries({.paths = paths});
}

ReadOptions Reading(const std::vector<std::string>& recordings, int jobs) {
  ReadOptions read;
  read.paths = recordings;
  read.jobs = jobs;
  return read;
}

// Building replaces the binaries that production ran, without which its recordings are useless. So
// copies are kept, and serve later runs too.
std::vector<std::string> KeepRecordedBinaries(const OptimizeOptions& options) {
  const auto check = [&](const std::vector<std::string>& binaries) {
    Diagnostics unheard;
    ReadSamples(Open(binaries), Reading(options.recordings, options.jobs), unheard);
  };
  const std::vector<std::string>& given =
      options.recorded_binaries.empty() ? options.binaries : options.recorded_binaries;
  const std::string folder = options.folder + "/.recorded";
  std::vector<std::string> kept = given;
  for (std::string& path : kept) {
    const auto is_it = [&](const std::string& binary) { return IsSameFile(binary, path); };
    if (std::ranges::any_of(options.binaries, is_it))
      path = StrCat(folder, '/', BaseName(FollowLinks(path)));
  }
  try {
    check(given);
  } catch (const Error& error) {
    if (kept == given) throw;
    if (!std::ranges::all_of(kept, IsRegularFile)) {
      Fail(error.what(), "\n    Name the binary that was recorded with --recorded_binary.");
    }
    check(kept);
    return kept;
  }
  for (size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] == given[i]) continue;
    CopyBinary(given[i], kept[i]);
    WriteOutput(folder + "/.gitignore", "*\n");
  }
  return kept;
}

// Our script marks the folder as ours. Without it, any file that has one of our names is the
// user's.
void CheckFolder(const std::string& folder) {
  const std::string script = folder + "/build.sh";
  if (!IsDirectory(folder)) return;
  if (IsRegularFile(script) && MappedFile(script).bytes().find(kScriptMark) != std::string::npos)
    return;
  const llvm::Regex ours(StrCat("^(build\\.sh|report\\.json|(", Join(MethodNames(), "|"),
                                ")[0-9]?\\.(afdo|prof|fdata|blocks|order|txt)(\\.outline)?)$"));
  for (const std::string& file : ListDirectory(folder)) {
    if (ours.match(BaseName(file))) {
      Fail(file, ": is not from fdo_optimize, and would be replaced; choose another --out");
    }
  }
}

bool GotItsProfile(const Candidate& candidate) {
  return !candidate.proof || candidate.proof->verdict() != "not applied";
}

// One that timing cannot tell from the plain build is most likely faster, if it got its profile.
// A layout has a price, such as a larger file, so it must show a gain over where it started.
bool IsWorthLeaving(const Candidate& candidate, bool is_layout) {
  if (!candidate.failure.empty()) return false;
  const bool is_gain = candidate.speedup && candidate.speedup->is_gain();
  if (is_layout) {
    if (candidate.base.empty()) return is_gain;
    return candidate.over_base && candidate.over_base->is_gain() && !candidate.speedup->is_loss();
  }
  if (candidate.speedup && candidate.speedup->is_loss()) return false;
  return is_gain || GotItsProfile(candidate);
}

class Optimizer {
 public:
  Optimizer(const OptimizeOptions& options, Workspace& workspace, std::vector<std::string> recorded)
      : options_(options),
        workspace_(workspace),
        recorded_(std::move(recorded)),
        plain_(workspace.BuildPlain()),
        toolchain_(FindToolchain(plain_.binaries[0], options.compiler)),
        methods_(ChooseMethods(options.methods, toolchain_, recorded_.empty() ? "" : recorded_[0])),
        race_(workspace, plain_, options.race),
        report_{options.binaries[0], workspace.project().system, toolchain_.Name()} {
    workspace.SetCompiler(toolchain_.FamilyName());
  }

  OptimizeReport Run() {
    bool any_worked = false;
    for (const Method& method : methods_) {
      if (method.stage != Method::Stage::kCompile || (method.is_fallback && any_worked)) continue;
      any_worked |= TryCompileMethod(method);
    }
    compiled_ = report_.candidates.size();
    TryLayoutMethods();
    FailIfNothingWasBuilt();
    if (options_.times) {
      workspace_.Say("timing the builds");
      report_.timing = race_.Run(report_.candidates);
      report_.timed_on_training = options_.race.command == options_.training.command;
    }
    report_.comparison = race_.comparison();
    Save(options_.keep.empty() ? Best() : Named(options_.keep));
    return report_;
  }

 private:
  // One candidate's failure does not end the run.
  template <class Make>
  bool AddCandidate(const std::string& name, const Make& make) {
    Candidate& candidate = report_.candidates.emplace_back(Candidate{name});
    try {
      make(candidate);
      race_.Vet(candidate);
    } catch (const Error& error) {
      candidate.failure = error.what();
    }
    return candidate.failure.empty();
  }

  void Convert(const Plan& plan, const std::vector<std::string>& binaries,
               const std::vector<std::string>& recordings, Candidate& candidate) {
    Diagnostics diagnostics;
    std::vector<std::string> outputs;
    outputs.reserve(plan.optimized.profiles.size());
    for (const std::string& name : plan.optimized.profiles)
      outputs.push_back(workspace_.Path(name));
    plan.convert({Open(binaries), Reading(recordings, options_.jobs), outputs, diagnostics});
    diagnostics.ClearProgress();
    for (const std::string& line : diagnostics.lines()) {
      if (line.starts_with("warning: ")) candidate.notes.push_back(line);
    }
  }

  Build BuildToRecord(const Plan& plan, const Recipe& recipe, const std::string& purpose) {
    Build build = workspace_.BuildWith(recipe, purpose);
    const std::vector<Binary> opened = Open(build.binaries);
    for (size_t i = 0; i < opened.size() && plan.needs_debug_info; ++i) {
      if (plan.recorded.launched ? HasGraphs(opened[i]) : opened[i].has_debug_info()) continue;
      Fail(options_.binaries[i], ": shows no sign of ",
           plan.recorded.launched ? "fdo_cc" : "the flags " + Join(recipe.flags, " "),
           "; the build must compile everything again, must optimise, and must not strip (-s). ",
           "If it clears the environment or compiles elsewhere, it must pass $FDO_FLAGS on");
    }
    return build;
  }

  // fdo_cc fits graphs to today's source by itself. Lines are moved there now, and get an outline
  // by which profile_rebase can move them again.
  void MakeProfile(const Plan& plan, const Recipe& earlier, bool trains, Candidate& candidate) {
    const std::string profile = workspace_.Path(plan.optimized.profiles[0]);
    Build today;
    if (trains) {
      today = BuildToRecord(plan, earlier.With(plan.recorded), "to record for " + candidate.name);
      Convert(plan, today.binaries,
              Train(workspace_, today, plan.needs_call_chains, options_.training), candidate);
    } else {
      Convert(plan, recorded_, options_.recordings, candidate);
    }
    if (CarriesGraphs(profile)) return;
    Diagnostics unheard;
    if (!trains) {
      today = BuildToRecord(plan, plan.recorded, "to find the recorded lines in today's source");
      MoveProfile(profile, recorded_, today.binaries, options_.jobs, unheard);
    }
    WriteOutlineBeside(profile, Open(today.binaries), options_.jobs, unheard);
  }

  void BuildAndProve(const Plan& plan, Candidate& candidate) {
    const std::string profile = workspace_.Path(plan.optimized.profiles[0]);
    // A profile has no graphs either if all of the work was in prebuilt code.
    const bool recorded_graphs = plan.recorded.launched && recorded_.empty();
    const bool has_records = plan.optimized.launched && (recorded_graphs || CarriesGraphs(profile));
    const Recipe remarks = has_records ? Recipe() : Recipe{RemarkFlags(toolchain_)};
    candidate.build = workspace_.BuildWith(plan.optimized.With(remarks), "with " + candidate.name);
    candidate.recipe = plan.optimized;
    const Build& build = candidate.build;
    try {
      candidate.proof = has_records
                            ? ProveLaunchedUse(profile, build.binaries, workspace_.Archives())
                            : ProveUse(profile, build.binaries, build.remarks, options_.jobs);
    } catch (const Error& error) {
      candidate.notes.push_back(StrCat("the profile's use is unknown: ", error.what()));
    }
  }

  // Each later pass records a build with the profile of the one before. Returns whether the first
  // gave a candidate that got its profile.
  bool TryCompileMethod(const Method& method) {
    Recipe earlier;
    for (int pass = 1; pass <= options_.passes; ++pass) {
      const std::string name = pass == 1 ? method.name : StrCat(method.name, pass);
      const Plan plan = method.plan(toolchain_, name);
      const bool works = AddCandidate(name, [&](Candidate& candidate) {
        MakeProfile(plan, earlier, /*trains=*/pass > 1 || recorded_.empty(), candidate);
        BuildAndProve(plan, candidate);
      });
      if (!works || !GotItsProfile(report_.candidates.back())) return pass > 1;
      earlier = plan.optimized;
    }
    return true;
  }

  // A proven gain comes before a larger estimate. Null stands for the plain build.
  const Candidate* Best() const {
    const auto rank = [](const Candidate& candidate) {
      const Speedup speedup = candidate.speedup.value_or(Speedup());
      return std::pair(speedup.is_gain(), speedup.estimate);
    };
    const Candidate* best = nullptr;
    for (size_t i = 0; i < report_.candidates.size(); ++i) {
      const Candidate& candidate = report_.candidates[i];
      if (!IsWorthLeaving(candidate, /*is_layout=*/i >= compiled_)) continue;
      if (best == nullptr || rank(candidate) > rank(*best)) best = &candidate;
    }
    return best;
  }

  // A layout goes by its own name too, as its start is not known beforehand.
  const Candidate* Named(const std::string& name) const {
    if (name == "plain") return nullptr;
    std::vector<std::string> names = {"plain"};
    for (const Candidate& candidate : report_.candidates) {
      names.push_back(candidate.name);
      if (candidate.name != name && !candidate.name.ends_with('+' + name)) continue;
      if (candidate.failure.empty()) return &candidate;
      Fail(name, " cannot be kept: ", candidate.failure);
    }
    Fail("--keep names no candidate; this run had ", Join(names, ", "));
  }

  Candidate ChooseBase() {
    if (options_.times && std::ranges::count(report_.candidates, "", &Candidate::failure) > 1) {
      workspace_.Say("timing the builds, to choose one to lay out");
      race_.Run(report_.candidates, kHeatShare);
    }
    const Candidate* best = Best();
    return best == nullptr ? Candidate{""} : *best;
  }

  void LayOut(const Method& method, const Candidate& base, Candidate& candidate) {
    const Plan plan = method.plan(toolchain_, method.name);
    const Build recorded =
        BuildToRecord(plan, base.recipe.With(plan.recorded), "to record for " + candidate.name);
    Convert(plan, {recorded.binaries[0]}, Train(workspace_, recorded, false, options_.training),
            candidate);
    const Recipe recipe = base.recipe.With(plan.optimized);
    const Build build = recipe.rewrite.empty()
                            ? workspace_.BuildWith(recipe, "with " + candidate.name)
                            : workspace_.Rewrite(recorded, recipe, "with " + method.name);
    if (HashFile(build.binaries[0]) == HashFile(recorded.binaries[0])) {
      Fail(options_.binaries[0],
           ": the order changed nothing; the build must link with the compiler");
    }
    const std::string profile = workspace_.Path(recipe.launched.value_or(""));
    if (recipe.launched && recipe.rewrite.empty() && CarriesGraphs(profile)) {
      candidate.proof = ProveLaunchedUse(profile, build.binaries);
    }
    const std::string summary = plan.summarize ? plan.summarize(MappedFile(build.log).bytes()) : "";
    if (!summary.empty()) candidate.notes.push_back(summary);
    candidate.recipe = recipe;
    candidate.build = build;
    candidate.base = base.name;
  }

  void TryLayoutMethods() {
    std::optional<Candidate> base;
    for (const Method& method : methods_) {
      if (method.stage != Method::Stage::kLayout) continue;
      if (options_.training.command.empty()) {
        report_.notes.push_back(StrCat(
            method.name, " was not tried: it must record the new build, so it needs --train."));
        continue;
      }
      if (!base) base = ChooseBase();
      AddCandidate(base->name.empty() ? method.name : base->name + '+' + method.name,
                   [&](Candidate& candidate) { LayOut(method, *base, candidate); });
    }
  }

  void FailIfNothingWasBuilt() const {
    const std::vector<Candidate>& all = report_.candidates;
    if (all.empty()) Fail("no method is left to try; add --train, or choose others with --methods");
    const auto is_built = [](const Candidate& candidate) {
      return !candidate.build.binaries.empty();
    };
    if (std::ranges::none_of(all, is_built)) Fail(all[0].failure);
  }

  void Save(const Candidate* winner) {
    // The plain build may have configured the project, and the script is to do just that again.
    Project project = FindProject(options_.binaries, options_.build_command);
    project.compiler = toolchain_.FamilyName();
    report_.winner = winner == nullptr ? "plain" : winner->name;
    report_.script = options_.folder + "/build.sh";
    WriteOutput(report_.script, WriteScript(project, winner == nullptr ? Recipe() : winner->recipe,
                                            options_.folder, Script::kAlone));
    fs::permissions(report_.script,
                    fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
    for (const Candidate& candidate : report_.candidates) {
      for (const std::string& profile : candidate.recipe.profiles) {
        for (const std::string& name : {profile, OutlinePathOf(profile)}) {
          if (!IsRegularFile(workspace_.Path(name))) continue;
          WriteOutput(options_.folder + '/' + name, MappedFile(workspace_.Path(name)).bytes());
        }
      }
    }
    WriteOutput(options_.folder + "/report.json", ReportAsJson(report_));
    workspace_.Leave(winner == nullptr ? plain_ : winner->build);
  }

  const OptimizeOptions& options_;
  Workspace& workspace_;
  std::vector<std::string> recorded_;  // The binaries of the user's own recordings.
  Build plain_;
  Toolchain toolchain_;
  std::vector<Method> methods_;
  Race race_;
  OptimizeReport report_;
  size_t compiled_ = 0;  // The candidates after so many are layouts.
};

}  // namespace

OptimizeReport Optimize(const OptimizeOptions& options) {
  if (!options.keep.empty() && options.keep != "plain") {
    const std::string method = options.keep.substr(options.keep.find('+') + 1);
    if (std::ranges::count(MethodNames(), method.substr(0, method.find_first_of("23456789"))) == 0)
      Fail("--keep takes plain or a candidate, such as counters, and not ", Quote(options.keep));
  }
  CheckFolder(options.folder);
  Workspace workspace(FindProject(options.binaries, options.build_command), options.folder,
                      options.progress);
  return Optimizer(options, workspace,
                   options.recordings.empty() ? std::vector<std::string>()
                                              : KeepRecordedBinaries(options))
      .Run();
}

OptimizeReport CompareBuilds(const OptimizeOptions& options,
                             const std::vector<std::string>& others) {
  Workspace workspace({"", options.binaries}, options.folder, options.progress);
  // Copies, since any of them may be the file that each run replaces.
  const Build plain = workspace.Adopt(options.binaries);
  OptimizeReport report{options.binaries[0]};
  for (const std::string& other : others)
    report.candidates.push_back({other, workspace.Adopt({other})});
  Race race(workspace, plain, options.race);
  for (Candidate& candidate : report.candidates) race.Vet(candidate);
  if (options.times) report.timing = race.Run(report.candidates);
  report.comparison = race.comparison();
  return report;
}

}  // namespace fdo
